import { TextInput } from '@mantine/core';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { type Closable, FormDialog } from '../../ui/dialogs.tsx';
import { FleetSelect, TagsField } from '../../ui/domain/pickers.tsx';
import { useForm } from '../../ui/use-form.ts';
import { CredentialsDialog } from './credentials.tsx';
import { CsrField } from './csr-field.tsx';

export interface IssuingProps extends Closable {
  /** Takes over showing the credentials, which the dialog otherwise does itself. */
  onIssued?: (enrolment: Schemas['Enrolment']) => void;
}

export function EnrolDialog({ onIssued, onClose }: IssuingProps) {
  const form = useForm({
    initial: { id: '', name: '', fleet: 'default', tags: [] as string[], csr: '' },
    submit: ({ name, csr, ...rest }) =>
      unwrap(
        api.POST('/devices', {
          body: { ...rest, name: name || null, csr: csr.trim() || undefined },
        }),
      ),
    onDone: onIssued,
  });
  if (form.result) {
    return <CredentialsDialog enrolment={form.result} withCommand onClose={onClose} />;
  }

  return (
    <FormDialog title="Enrol a device" submitLabel="Enrol" form={form} onClose={onClose}>
      <TextInput
        label="Id"
        description="Its MAC address in any spelling, or an id of your own."
        data-autofocus
        {...form.field('id')}
      />
      <TextInput label="Name" placeholder="Optional" {...form.field('name')} />
      <FleetSelect {...form.field('fleet')} />
      <TagsField {...form.field('tags')} />
      <CsrField {...form.field('csr')} />
    </FormDialog>
  );
}
