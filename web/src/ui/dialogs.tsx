import { Button, Group, Modal, Text } from '@mantine/core';
import { useWindowEvent } from '@mantine/hooks';
import { type ReactNode, useEffect, useState } from 'react';
import { ActionButton, type ActionButtonProps } from './buttons.tsx';
import { FormFrame } from './form.tsx';
import { toast } from './toast.ts';
import { type Submission, useForm } from './use-form.ts';

export interface Closable {
  onClose: () => void;
}

interface DialogProps extends Closable {
  title: string;
  wide?: boolean;
  /** Only the dialog's own buttons close it: for what cannot be shown again. */
  insistent?: boolean;
  children: ReactNode;
}

/** Open for as long as it is mounted, so each opening starts afresh. */
export function Dialog({ title, wide, insistent, onClose, children }: DialogProps) {
  // When one dialog replaces another, the first has handed focus back by the time this runs.
  useEffect(() => {
    const opener = document.activeElement;
    return () => {
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);

  useWindowEvent('beforeunload', (event) => {
    if (insistent) event.preventDefault();
  });

  return (
    <Modal.Root
      opened
      onClose={onClose}
      size={wide ? 720 : 460}
      radius="md"
      padding="lg"
      closeOnClickOutside={false}
      closeOnEscape={!insistent}
      returnFocus={false}
    >
      <Modal.Overlay backgroundOpacity={0.45} />
      <Modal.Content>
        <Modal.Header role="presentation" pb="xs">
          <Modal.Title fz="lg" fw={600} lh={1.3} style={{ overflowWrap: 'anywhere' }}>
            {title}
          </Modal.Title>
          {!insistent && <Modal.CloseButton aria-label="Close" />}
        </Modal.Header>
        <Modal.Body>{children}</Modal.Body>
      </Modal.Content>
    </Modal.Root>
  );
}

interface DialogButtonProps extends Omit<ActionButtonProps, 'onClick'> {
  dialog: (close: () => void) => ReactNode;
}

export function DialogButton({ dialog, ...button }: DialogButtonProps) {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <>
      <ActionButton {...button} onClick={() => setIsOpen(true)} />
      {isOpen && dialog(() => setIsOpen(false))}
    </>
  );
}

interface FormDialogProps extends DialogProps {
  form: Submission;
  submitLabel: string;
  danger?: boolean;
  disabledBecause?: ActionButtonProps['disabledBecause'];
}

export function FormDialog({
  form,
  submitLabel,
  danger,
  disabledBecause,
  onClose,
  children,
  ...dialog
}: FormDialogProps) {
  // Closing mid-request would lose an answer that is given only once.
  function closeWhenIdle(): void {
    if (!form.isPending) onClose();
  }

  const buttons = (
    <Group justify="flex-end" gap="xs" mt="xs">
      <Button onClick={closeWhenIdle}>Cancel</Button>
      <ActionButton
        type="submit"
        variant="filled"
        color={danger ? 'danger' : undefined}
        loading={form.isPending}
        disabledBecause={disabledBecause}
      >
        {submitLabel}
      </ActionButton>
    </Group>
  );
  return (
    <Dialog {...dialog} onClose={closeWhenIdle}>
      <FormFrame form={form} buttons={buttons}>
        {children}
      </FormFrame>
    </Dialog>
  );
}

interface ConfirmProps extends Closable {
  /** A question that names what will be touched. */
  title: string;
  confirmLabel: string;
  danger?: boolean;
  /** Does it, and says what was done. */
  action: () => Promise<string>;
  /** What follows from it. */
  children: ReactNode;
}

export function Confirm({
  confirmLabel,
  action,
  danger = true,
  children,
  ...dialog
}: ConfirmProps) {
  const form = useForm({
    initial: {},
    submit: action,
    onDone(outcome) {
      toast(outcome);
      dialog.onClose();
    },
  });
  return (
    <FormDialog {...dialog} form={form} submitLabel={confirmLabel} danger={danger}>
      <Text size="sm">{children}</Text>
    </FormDialog>
  );
}

type ConfirmButtonProps = Omit<ActionButtonProps, 'onClick'> &
  Omit<ConfirmProps, 'onClose'> & { label: string };

/** A button that asks before it acts. `label` is the button's text, and the children the dialog's. */
export function ConfirmButton(props: ConfirmButtonProps) {
  const { label, title, confirmLabel, danger, action, children, ...button } = props;
  const question = { title, confirmLabel, danger, action, children };
  return (
    <DialogButton {...button} dialog={(close) => <Confirm {...question} onClose={close} />}>
      {label}
    </DialogButton>
  );
}
