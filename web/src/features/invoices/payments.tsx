import { Group, Stack, Text, TextInput } from '@mantine/core';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { useSession } from '../../api/session.ts';
import { formatMoney } from '../../lib/money.ts';
import { type Closable, ConfirmButton, FormDialog } from '../../ui/dialogs.tsx';
import { Money } from '../../ui/money.tsx';
import { Panel, PanelRow } from '../../ui/panel.tsx';
import { toast } from '../../ui/toast.ts';
import { textOrNull } from '../../ui/typed-values.ts';
import { useForm } from '../../ui/use-form.ts';
import { whyNot } from './allowed.ts';
import { Day } from './invoice-state.tsx';

type Invoice = Schemas['Invoice'];

export function PaymentDialog({ invoice, onClose }: Closable & { invoice: Invoice }) {
  const { id, number, balance, currency } = invoice;
  const today = new Date().toISOString().slice(0, 10);
  const form = useForm({
    initial: { amount: balance, paidOn: today, reference: '' },
    submit: ({ amount, paidOn, reference }) =>
      unwrap(
        api.POST('/invoices/{id}/payments', {
          params: { path: { id } },
          body: { amount: amount.trim(), paidOn, reference: textOrNull(reference) },
        }),
      ),
    onDone() {
      toast(`Recorded a payment on ${number}.`);
      onClose();
    },
  });

  return (
    <FormDialog
      title={`Record a payment on ${number}`}
      submitLabel="Record payment"
      form={form}
      onClose={onClose}
    >
      <TextInput
        label={`Amount in ${currency}`}
        description={`${formatMoney(balance, currency)} is still to pay.`}
        inputMode="decimal"
        data-autofocus
        {...form.field('amount')}
      />
      <TextInput label="Paid on" type="date" max="2999-12-31" {...form.field('paidOn')} />
      <TextInput
        label="Reference"
        description="Optional. The tenant sees it."
        {...form.field('reference')}
      />
    </FormDialog>
  );
}

function RemoveButton({ invoice, payment }: { invoice: Invoice; payment: Schemas['Payment'] }) {
  const amount = formatMoney(payment.amount, invoice.currency);
  async function remove(): Promise<string> {
    const params = { path: { id: invoice.id, payment: payment.id } };
    await unwrap(api.DELETE('/invoices/{id}/payments/{payment}', { params }));
    return `Removed the payment of ${amount}.`;
  }

  return (
    <ConfirmButton
      label="Remove"
      size="compact-xs"
      aria-label={`Remove the payment of ${amount}`}
      disabledBecause={whyNot('removePayment', invoice)}
      title={`Remove the payment of ${amount} from ${invoice.number}?`}
      confirmLabel="Remove payment"
      action={remove}
    >
      That amount will be owed again. No money moves, and the audit log keeps the record.
    </ConfirmButton>
  );
}

export function PaymentsPanel({ invoice }: { invoice: Invoice }) {
  const mayManage = useSession().may('invoices.manage');
  if (invoice.payments.length === 0) return null;
  return (
    <Panel title="Payments" flush>
      {invoice.payments.map((payment) => (
        <PanelRow key={payment.id}>
          <Group gap="xs" align="flex-start" wrap="nowrap">
            <Stack gap={0} mr="auto">
              <Day on={payment.paidOn} />
              <Text size="xs" c="dimmed">
                {payment.reference}
              </Text>
            </Stack>
            <Money amount={payment.amount} currency={invoice.currency} />
            {mayManage && (
              <div>
                <RemoveButton invoice={invoice} payment={payment} />
              </div>
            )}
          </Group>
        </PanelRow>
      ))}
    </Panel>
  );
}
