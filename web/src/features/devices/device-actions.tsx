import { TextInput } from '@mantine/core';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { plural } from '../../lib/format.ts';
import { type Closable, DialogButton, FormDialog } from '../../ui/dialogs.tsx';
import { ArchiveButton } from '../../ui/domain/archive-button.tsx';
import { FleetSelect, TagsField } from '../../ui/domain/pickers.tsx';
import { useForm } from '../../ui/use-form.ts';
import { RestartDialog } from './connection-dialogs.tsx';

type Device = Schemas['Device'];

export function archivedReason({ archivedAt }: Device): string | null {
  return archivedAt && 'This device is archived. Restore it first.';
}

function EditDialog({ device, onClose }: Closable & { device: Device }) {
  const form = useForm({
    initial: { name: device.name ?? '', fleet: device.fleet, tags: device.tags },
    submit: (values) =>
      unwrap(
        api.PATCH('/devices/{id}', {
          params: { path: { id: device.id } },
          body: { ...values, name: values.name || null },
        }),
      ),
    onDone: onClose,
  });

  return (
    <FormDialog title={`Edit ${device.id}`} submitLabel="Save" form={form} onClose={onClose}>
      <TextInput label="Name" placeholder="Optional" data-autofocus {...form.field('name')} />
      <FleetSelect {...form.field('fleet')} />
      <TagsField {...form.field('tags')} />
    </FormDialog>
  );
}

export function DeviceActions({ device }: { device: Device }) {
  const params = { path: { id: device.id } };
  return (
    <>
      <DialogButton
        disabledBecause={archivedReason(device)}
        dialog={(close) => <EditDialog device={device} onClose={close} />}
      >
        Edit
      </DialogButton>
      <DialogButton
        disabledBecause={archivedReason(device)}
        dialog={(close) => (
          <RestartDialog devices={{ ids: [device.id] }} name={device.id} onClose={close} />
        )}
      >
        Restart
      </DialogButton>
      <ArchiveButton
        name={device.id}
        isArchived={device.archivedAt !== null}
        change={(verb) => unwrap(api.POST(`/devices/{id}/${verb}`, { params }))}
        archiving={`This removes its ${plural(device.taskCount, 'task')} and revokes its certificates for good, so it can no longer connect. Its usage is kept.`}
        restoring="Its certificates stay revoked, so it needs a new one before it can connect."
      />
    </>
  );
}
