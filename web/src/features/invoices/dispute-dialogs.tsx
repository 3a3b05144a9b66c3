import { Text, Textarea } from '@mantine/core';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { CheckboxField } from '../../ui/checkbox-field.tsx';
import { type Closable, FormDialog } from '../../ui/dialogs.tsx';
import { toast } from '../../ui/toast.ts';
import { useForm } from '../../ui/use-form.ts';
import { whyNotCredit } from './allowed.ts';
import { CreditField, type LineDialogProps, LineSummary } from './credit-notes.tsx';
import classes from './invoice.module.css';

export function DisputeDialog({ invoice, line, onClose }: LineDialogProps) {
  const form = useForm({
    initial: { message: '' },
    submit: ({ message }) =>
      unwrap(
        api.POST('/invoices/{id}/disputes', {
          params: { path: { id: invoice.id } },
          body: { line: line.id, message },
        }),
      ),
    onDone() {
      toast('Your dispute is sent.');
      onClose();
    },
  });

  return (
    <FormDialog
      title={`Dispute a line of ${invoice.number}`}
      submitLabel="Send dispute"
      form={form}
      onClose={onClose}
    >
      <LineSummary invoice={invoice} line={line} />
      <Textarea
        label="What is wrong?"
        description="Name the task, device or day if you can. The answer appears on this invoice, whose due date stays."
        rows={5}
        data-autofocus
        {...form.field('message')}
      />
    </FormDialog>
  );
}

interface AnswerDialogProps extends Closable {
  invoice: Schemas['Invoice'];
  dispute: Schemas['Dispute'];
}

export function AnswerDialog({ invoice, dispute, onClose }: AnswerDialogProps) {
  const { id, line } = dispute;
  const form = useForm({
    initial: { reply: '', credits: false, creditAmount: '' },
    submit: ({ reply, credits, creditAmount }) =>
      unwrap(
        api.POST('/disputes/{id}/answer', {
          params: { path: { id } },
          body: { reply, creditAmount: credits ? creditAmount.trim() : undefined },
        }),
      ),
    onDone() {
      toast(`Answered ${dispute.tenantName}.`);
      onClose();
    },
  });
  const { credits } = form.values;
  const noCredit = whyNotCredit(invoice, line.id);

  return (
    <FormDialog
      title={`Answer ${dispute.tenantName}`}
      submitLabel={credits ? 'Reply and issue credit note' : 'Send reply'}
      form={form}
      onClose={onClose}
    >
      <LineSummary invoice={invoice} line={line} />
      <Text size="sm" className={classes.quote}>
        {dispute.message}
      </Text>
      <Textarea label="Reply" rows={4} data-autofocus {...form.field('reply')} />
      <CheckboxField
        label="Issue a credit note"
        description={noCredit}
        disabled={noCredit !== undefined}
        {...form.field('credits')}
      />
      {credits && <CreditField invoice={invoice} line={line} {...form.field('creditAmount')} />}
    </FormDialog>
  );
}
