import { Text, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { type Closable, FormDialog } from '../dialogs.tsx';
import { toast } from '../toast.ts';
import { useForm } from '../use-form.ts';

interface ReasonDialogProps extends Closable {
  /** A question that names what will be touched. */
  title: string;
  submitLabel: string;
  /** Who will read the reason. */
  readers: string;
  /** Does it, and says what was done. */
  action: (body: { reason: string }) => Promise<string>;
  /** What follows from it. */
  children?: ReactNode;
}

/** Confirms a refusal, or another act that a tenant is owed a reason for. */
export function ReasonDialog({ readers, action, children, ...dialog }: ReasonDialogProps) {
  const form = useForm({
    initial: { reason: '' },
    submit: action,
    onDone(outcome) {
      toast(outcome);
      dialog.onClose();
    },
  });
  return (
    <FormDialog {...dialog} danger form={form}>
      {children && <Text size="sm">{children}</Text>}
      <TextInput
        label="Reason"
        description={readers}
        maxLength={500}
        data-autofocus
        {...form.field('reason')}
      />
    </FormDialog>
  );
}
