import { Group, Stack, Text } from '@mantine/core';
import type { Schemas } from '../../api/client.ts';
import { usePagedList } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { Pager } from '../../ui/data-table.tsx';
import { DialogButton } from '../../ui/dialogs.tsx';
import { Muted, RelativeTime, Time } from '../../ui/figures.tsx';
import { Money } from '../../ui/money.tsx';
import { FailedPanel, Panel, PanelRow } from '../../ui/panel.tsx';
import { Status } from '../../ui/status.tsx';
import { AnswerDialog } from './dispute-dialogs.tsx';
import { InvoiceLink } from './invoice-state.tsx';
import classes from './invoice.module.css';

type Invoice = Schemas['Invoice'];

const OPEN_DISPUTES_LISTED = 5;

function Message({ from, at, text }: { from: string; at: string; text: string }) {
  return (
    <div className={classes.quote}>
      <Text size="xs" c="dimmed">
        {from}, <Time at={at} />
      </Text>
      {text}
    </div>
  );
}

function DisputeThread({ invoice, dispute }: { invoice: Invoice; dispute: Schemas['Dispute'] }) {
  const mayAnswer = useSession().may('invoices.manage');
  const { line, reply, answeredAt, creditNote } = dispute;
  const isOpen = dispute.state === 'open';

  return (
    <Stack gap="xs">
      <Group gap="xs">
        <b>{line.description}</b>
        <Status tone={isOpen ? 'warn' : 'good'}>
          {isOpen ? 'Awaiting an answer' : 'Answered'}
        </Status>
        {isOpen && mayAnswer && (
          <DialogButton
            size="xs"
            ml="auto"
            dialog={(close) => <AnswerDialog invoice={invoice} dispute={dispute} onClose={close} />}
          >
            Answer
          </DialogButton>
        )}
      </Group>
      <Message from={dispute.tenantName} at={dispute.openedAt} text={dispute.message} />
      {reply && answeredAt && (
        <Message from={invoice.document.seller.name ?? 'Reply'} at={answeredAt} text={reply} />
      )}
      {creditNote && (
        <Text size="sm">
          Credit note <InvoiceLink invoice={creditNote} /> for{' '}
          <Money amount={creditNote.total} currency={dispute.currency} />
          {creditNote.isVoid && ', since voided'}
        </Text>
      )}
    </Stack>
  );
}

export function DisputesPanel({ invoice }: { invoice: Invoice }) {
  if (invoice.disputes.length === 0) return null;
  return (
    <Panel title="Disputes" flush>
      {invoice.disputes.map((dispute) => (
        <PanelRow key={dispute.id}>
          <DisputeThread invoice={invoice} dispute={dispute} />
        </PanelRow>
      ))}
    </Panel>
  );
}

/** The manufacturer's inbox. It takes no room while it is empty. */
export function OpenDisputes() {
  const query = { state: 'open', limit: OPEN_DISPUTES_LISTED } as const;
  const { data, error, refetch, paging } = usePagedList('/disputes', { query });
  if (error && !data) {
    return <FailedPanel title="Disputes to answer" error={error} retry={refetch} />;
  }
  const disputes = data ?? [];
  if (disputes.length === 0 && !paging.previous) return null;
  return (
    <Panel title="Disputes to answer" flush>
      {disputes.map(({ id, invoice, tenantName, line, openedAt }) => (
        <PanelRow key={id}>
          <Group gap="4px 12px">
            <InvoiceLink invoice={invoice} />
            {tenantName}
            <Muted>{line.description}</Muted>
            <Text span inherit c="dimmed" ml="auto">
              <RelativeTime at={openedAt} />
            </Text>
          </Group>
        </PanelRow>
      ))}
      <Pager paging={paging} />
    </Panel>
  );
}
