import { Group, Text } from '@mantine/core';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { ConfirmButton } from '../../ui/dialogs.tsx';
import { Muted, RelativeTime } from '../../ui/figures.tsx';
import { Panel, PanelRow } from '../../ui/panel.tsx';
import { Loaded } from '../../ui/states.tsx';
import { Status, type Tone } from '../../ui/status.tsx';
import { whyNot } from './allowed.ts';
import { kinds } from './invoice-state.tsx';

const otherMail = new Map([
  ['reminder', 'Reminder'],
  ['void', 'Notice of voiding'],
]);

type Invoice = Schemas['Invoice'];
type Delivery = Schemas['MailDelivery'];

const states: Record<Delivery['state'], { label: string; tone: Tone }> = {
  queued: { label: 'Queued', tone: 'calm' },
  sent: { label: 'Sent', tone: 'good' },
  failed: { label: 'Failed', tone: 'bad' },
  skipped: { label: 'Not sent', tone: 'warn' },
};

function DeliveryRow({ invoice, delivery }: { invoice: Invoice; delivery: Delivery }) {
  const { kind, state, recipients, lastError, sentAt, queuedAt } = delivery;
  return (
    <PanelRow>
      <Group gap={6}>
        {otherMail.get(kind) ?? kinds[invoice.kind]}
        <Status tone={states[state].tone}>{states[state].label}</Status>
        <Text span size="xs" c="dimmed" ml="auto">
          <RelativeTime at={sentAt ?? queuedAt} />
        </Text>
      </Group>
      <Text size="xs" c="dimmed" mt={4}>
        {recipients.join(', ')}
      </Text>
      <Text size="xs">{lastError}</Text>
    </PanelRow>
  );
}

function ResendButton({ invoice }: { invoice: Invoice }) {
  const { id, number, tenantName } = invoice;
  async function resend(): Promise<string> {
    await unwrap(api.POST('/invoices/{id}/mail', { params: { path: { id } } }));
    return `Queued ${number} to be mailed.`;
  }

  return (
    <ConfirmButton
      label="Send again"
      size="xs"
      disabledBecause={whyNot('mail', invoice)}
      title={`Mail ${number} to ${tenantName} again?`}
      confirmLabel="Send"
      danger={false}
      action={resend}
    >
      The PDF goes to the addresses that the tenant has now.
    </ConfirmButton>
  );
}

export function MailPanel({ invoice }: { invoice: Invoice }) {
  const source = useApi('/invoices/{id}/mail', { path: { id: invoice.id } });
  return (
    <Panel title="Mail" flush actions={<ResendButton invoice={invoice} />}>
      <Loaded source={source} lines={1}>
        {({ items }) =>
          items.length > 0 ? (
            items.map((one) => <DeliveryRow key={one.id} invoice={invoice} delivery={one} />)
          ) : (
            <PanelRow>
              <Muted>It has not been mailed.</Muted>
            </PanelRow>
          )
        }
      </Loaded>
    </Panel>
  );
}
