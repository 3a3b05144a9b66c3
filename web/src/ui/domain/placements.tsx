import { api, type Schemas, unwrap } from '../../api/client.ts';
import { type Closable, ConfirmButton, FormDialog } from '../dialogs.tsx';
import { toast } from '../toast.ts';
import { useForm } from '../use-form.ts';
import { DevicePicker, SinceField, sinceOf, TaskPicker } from './pickers.tsx';

/** Asks for whichever of the task and the device it is not given. */
export function PlaceDialog({
  task,
  device,
  onClose,
}: Closable & { task?: string; device?: string }) {
  const form = useForm({
    initial: {
      ...(task ? {} : { task: '' }),
      ...(device ? {} : { device: '' }),
      since: '',
    } as Record<'task' | 'device' | 'since', string>,
    submit(values) {
      const body = {
        task: task ?? values.task,
        device: device ?? values.device,
        since: sinceOf(values.since),
      };
      return unwrap(api.POST('/placements', { body }));
    },
    onDone(placement) {
      toast(`Placed ${placement.task} on ${placement.device}.`);
      onClose();
    },
  });

  return (
    <FormDialog
      title={`Place ${task ?? 'a task'} on ${device ?? 'a device'}`}
      submitLabel="Place task"
      form={form}
      onClose={onClose}
    >
      {!task && <TaskPicker {...form.field('task')} />}
      {!device && <DevicePicker {...form.field('device')} />}
      <SinceField {...form.field('since')} />
    </FormDialog>
  );
}

export function RemovePlacementButton({ placement }: { placement: Schemas['Placement'] }) {
  const { id, task, device, tenantName } = placement;

  async function remove(): Promise<string> {
    await unwrap(api.POST('/placements/{id}/end', { params: { path: { id } } }));
    return `Removed ${task} from ${device}.`;
  }

  return (
    <ConfirmButton
      label="Remove"
      size="compact-xs"
      title={`Remove ${task} from ${device}?`}
      confirmLabel="Remove task"
      action={remove}
    >
      From now on, {tenantName} is not billed for this task on this device. Its usage so far is
      kept.
    </ConfirmButton>
  );
}
