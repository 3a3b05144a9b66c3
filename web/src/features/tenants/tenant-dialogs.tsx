import { NativeSelect, TextInput } from '@mantine/core';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { plural, suggestId } from '../../lib/format.ts';
import { type Closable, DialogButton, FormDialog } from '../../ui/dialogs.tsx';
import { ArchiveButton } from '../../ui/domain/archive-button.tsx';
import { IdField } from '../../ui/id-field.tsx';
import { toast } from '../../ui/toast.ts';
import { useForm } from '../../ui/use-form.ts';

type Tenant = Schemas['Tenant'];

const currencyNames = new Intl.DisplayNames('en', { type: 'currency' });

export function NewTenantDialog({ onClose }: Closable) {
  const form = useForm({
    initial: { name: '', id: '', currency: 'EUR' },
    submit: (values) =>
      unwrap(
        api.POST('/tenants', { body: { ...values, id: values.id || suggestId(values.name) } }),
      ),
    onDone(tenant) {
      toast(`Added ${tenant.name}.`);
      onClose();
    },
  });
  const currencies = Intl.supportedValuesOf('currency').map((code) => ({
    value: code,
    label: `${code} · ${currencyNames.of(code) ?? code}`,
  }));

  return (
    <FormDialog title="New tenant" submitLabel="Add tenant" form={form} onClose={onClose}>
      <TextInput label="Name" data-autofocus {...form.field('name')} />
      <IdField forName={form.values.name} {...form.field('id')} />
      <NativeSelect label="Currency" data={currencies} {...form.field('currency')} />
    </FormDialog>
  );
}

function RenameDialog({ tenant, onClose }: Closable & { tenant: Tenant }) {
  const form = useForm({
    initial: { name: tenant.name },
    submit: (body) =>
      unwrap(api.PATCH('/tenants/{id}', { params: { path: { id: tenant.id } }, body })),
    onDone: onClose,
  });
  return (
    <FormDialog title={`Edit ${tenant.name}`} submitLabel="Save" form={form} onClose={onClose}>
      <TextInput label="Name" data-autofocus {...form.field('name')} />
    </FormDialog>
  );
}

export function TenantActions({ tenant }: { tenant: Tenant }) {
  const params = { path: { id: tenant.id } };
  return (
    <>
      <DialogButton dialog={(close) => <RenameDialog tenant={tenant} onClose={close} />}>
        Edit
      </DialogButton>
      <ArchiveButton
        name={tenant.name}
        isArchived={tenant.archivedAt !== null}
        change={(verb) => unwrap(api.POST(`/tenants/{id}/${verb}`, { params }))}
        archiving={`Its ${plural(tenant.taskCount, 'task')} will be removed from ${plural(tenant.deviceCount, 'device')}, and their secrets deleted. Usage up to now is kept.`}
        restoring="Its tasks can be placed again. Their earlier placements do not come back."
      />
    </>
  );
}
