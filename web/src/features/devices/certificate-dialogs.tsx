import { Text } from '@mantine/core';
import { api, unwrap } from '../../api/client.ts';
import { CheckboxField } from '../../ui/checkbox-field.tsx';
import { type Closable, Confirm, FormDialog } from '../../ui/dialogs.tsx';
import { useForm } from '../../ui/use-form.ts';
import { CredentialsDialog } from './credentials.tsx';
import { CsrField } from './csr-field.tsx';
import type { IssuingProps } from './enrol-dialog.tsx';

export function RotateDialog({ device, onIssued, onClose }: IssuingProps & { device: string }) {
  const form = useForm({
    initial: { csr: '', revokeOthers: false },
    submit({ csr, revokeOthers }) {
      const body = { csr: csr.trim() || undefined, revokeOthers };
      return unwrap(
        api.POST('/devices/{id}/certificates', { params: { path: { id: device } }, body }),
      );
    },
    onDone: onIssued,
  });
  if (form.result) return <CredentialsDialog enrolment={form.result} onClose={onClose} />;

  return (
    <FormDialog
      title={`Issue a new certificate for ${device}?`}
      submitLabel="Issue certificate"
      danger={form.values.revokeOthers}
      form={form}
      onClose={onClose}
    >
      <Text size="sm">Its present certificates keep working until you revoke them.</Text>
      <CsrField {...form.field('csr')} />
      <CheckboxField
        label="Revoke the others now"
        description="The device is locked out until it has the new one."
        {...form.field('revokeOthers')}
      />
    </FormDialog>
  );
}

interface RevokeDialogProps extends Closable {
  device: string;
  serial: string;
  /** No other key has a valid certificate. */
  isLast: boolean;
  sharesKey: boolean;
}

export function RevokeDialog({ device, serial, isLast, sharesKey, onClose }: RevokeDialogProps) {
  async function revoke(): Promise<string> {
    await unwrap(
      api.POST('/devices/{id}/certificates/{serial}/revoke', {
        params: { path: { id: device, serial } },
      }),
    );
    return `Revoked a certificate of ${device}.`;
  }

  return (
    <Confirm
      title={`Revoke certificate ${serial.slice(0, 8)} of ${device}?`}
      confirmLabel="Revoke certificate"
      action={revoke}
      onClose={onClose}
    >
      {sharesKey &&
        'Every other certificate for the same key is revoked with it, the one in use too. '}
      The device is disconnected within seconds.{' '}
      {isLast
        ? `${sharesKey ? 'It has no other key' : 'This is its only valid certificate'}, so it stays locked out until it is given a new one.`
        : 'It can return with another of its valid certificates.'}{' '}
      This cannot be undone.
    </Confirm>
  );
}
