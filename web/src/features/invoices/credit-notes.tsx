import { Group, Text, TextInput } from '@mantine/core';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { formatMoney } from '../../lib/money.ts';
import { type Closable, FormDialog } from '../../ui/dialogs.tsx';
import { Money } from '../../ui/money.tsx';
import { Panel, PanelRow } from '../../ui/panel.tsx';
import { toast } from '../../ui/toast.ts';
import { type Field, useForm } from '../../ui/use-form.ts';
import { InvoiceLink, InvoiceState } from './invoice-state.tsx';

type Invoice = Schemas['Invoice'];

export interface LineDialogProps extends Closable {
  invoice: Invoice;
  line: Pick<Schemas['BillLine'], 'id' | 'description' | 'amount'>;
}

export function LineSummary({ invoice, line }: Omit<LineDialogProps, 'onClose'>) {
  return (
    <Group justify="space-between" align="flex-start" wrap="nowrap">
      <Text size="sm" fw={500}>
        {line.description}
      </Text>
      <Money amount={line.amount} currency={invoice.currency} />
    </Group>
  );
}

export function CreditField(props: Field<string> & Omit<LineDialogProps, 'onClose'>) {
  const { invoice, line, ...field } = props;
  const most = formatMoney(invoice.creditable[line.id] ?? '0', invoice.currency);
  return (
    <TextInput
      label={`Credit in ${invoice.currency}`}
      description={`Before tax, and at most ${most}. The line's tax is credited with it.`}
      inputMode="decimal"
      {...field}
    />
  );
}

export function CreditDialog({ invoice, line, onClose }: LineDialogProps) {
  const form = useForm({
    initial: { amount: '', reason: '' },
    submit: ({ amount, reason }) =>
      unwrap(
        api.POST('/invoices/{id}/credit-notes', {
          params: { path: { id: invoice.id } },
          body: { line: line.id, amount: amount.trim(), reason },
        }),
      ),
    onDone() {
      toast(`Issued a credit note for ${invoice.number}.`);
      onClose();
    },
  });

  return (
    <FormDialog
      title={`Credit a line of ${invoice.number}`}
      submitLabel="Issue credit note"
      form={form}
      onClose={onClose}
    >
      <LineSummary invoice={invoice} line={line} />
      <CreditField invoice={invoice} line={line} data-autofocus {...form.field('amount')} />
      <TextInput
        label="Reason"
        description="Printed on the credit note."
        {...form.field('reason')}
      />
    </FormDialog>
  );
}

export function CreditNotesPanel({ invoice }: { invoice: Invoice }) {
  if (invoice.creditNotes.length === 0) return null;
  return (
    <Panel title="Credit notes" flush>
      {invoice.creditNotes.map((note) => (
        <PanelRow key={note.id}>
          <Group justify="space-between" wrap="nowrap">
            <Group gap={6}>
              <InvoiceLink invoice={note} />
              <InvoiceState invoice={note} />
            </Group>
            <Money amount={note.total} currency={note.currency} />
          </Group>
        </PanelRow>
      ))}
    </Panel>
  );
}
