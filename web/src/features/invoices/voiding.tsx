import { Text, TextInput } from '@mantine/core';
import { useNavigate } from '@tanstack/react-router';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { formatMoney } from '../../lib/money.ts';
import { formatMonth } from '../../lib/months.ts';
import { type Closable, ConfirmButton, FormDialog } from '../../ui/dialogs.tsx';
import { Notice } from '../../ui/status.tsx';
import { toast } from '../../ui/toast.ts';
import { useForm } from '../../ui/use-form.ts';
import { Day, InvoiceLink } from './invoice-state.tsx';

type Invoice = Schemas['Invoice'];

export function VoidDialog({ invoice, onClose }: Closable & { invoice: Invoice }) {
  const { id, number, month, credits } = invoice;
  const form = useForm({
    initial: { reason: '' },
    submit: (body) => unwrap(api.POST('/invoices/{id}/void', { params: { path: { id } }, body })),
    onDone() {
      toast(`Voided ${number}.`);
      onClose();
    },
  });

  return (
    <FormDialog
      title={`Void ${number} for ${invoice.tenantName}?`}
      submitLabel={`Void ${number}`}
      danger
      form={form}
      onClose={onClose}
    >
      <Text size="sm">
        It keeps its number and stays on record.{' '}
        {credits
          ? `What it credited on ${credits.number} is owed again.`
          : `${formatMonth(month)} can then be invoiced again.`}{' '}
        {invoice.creditNotes.length > 0 && 'Its credit notes are voided with it. '}
        This cannot be undone.
      </Text>
      <TextInput
        label="Reason"
        description="The tenant sees it."
        data-autofocus
        {...form.field('reason')}
      />
    </FormDialog>
  );
}

function ReissueButton({ invoice, draft }: { invoice: Invoice; draft: Schemas['Bill'] }) {
  const { tenant, tenantName, month } = invoice;
  const navigate = useNavigate();

  async function reissue(): Promise<string> {
    const { id, number } = await unwrap(api.POST('/invoices', { body: { tenant, month } }));
    await navigate({ to: '/invoices/$id', params: { id } });
    return `Issued ${number}.`;
  }

  return (
    <ConfirmButton
      label="Invoice the month again"
      size="xs"
      flex="none"
      title={`Invoice ${tenantName} for ${formatMonth(month)} again?`}
      confirmLabel="Issue invoice"
      danger={false}
      action={reissue}
    >
      With today's usage, details and tax it comes to {formatMoney(draft.total, draft.currency)}. It
      takes the next number, and cannot be changed afterwards.
    </ConfirmButton>
  );
}

/** Why it is void, and what replaced it or can. */
export function VoidNotice({ invoice, voidedAt }: { invoice: Invoice; voidedAt: string }) {
  const mayManage = useSession().may('invoices.manage');
  const { tenant, month } = invoice;
  const bill = useApi(
    '/tenants/{id}/bill',
    { path: { id: tenant }, query: { month } },
    { enabled: invoice.credits === null },
  ).data;

  return (
    <Notice
      tone="neutral"
      action={
        mayManage && bill?.state === 'draft' && <ReissueButton invoice={invoice} draft={bill} />
      }
    >
      <p style={{ margin: 0, overflowWrap: 'anywhere' }}>
        <strong>
          Voided on <Day on={voidedAt} />
          {bill?.invoice && (
            <>
              {' '}
              and replaced by <InvoiceLink invoice={bill.invoice} />
            </>
          )}
          .
        </strong>{' '}
        {invoice.voidReason}
      </p>
    </Notice>
  );
}
