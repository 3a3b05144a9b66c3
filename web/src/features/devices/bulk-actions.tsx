import { Text } from '@mantine/core';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { formatCount, plural } from '../../lib/format.ts';
import { type Closable, DialogButton, FormDialog } from '../../ui/dialogs.tsx';
import { BanButton } from '../../ui/domain/ban-dialog.tsx';
import {
  FleetSelect,
  SinceField,
  sinceOf,
  TagsField,
  TaskPicker,
} from '../../ui/domain/pickers.tsx';
import { RollOutButton } from '../../ui/domain/rollout/roll-out-button.tsx';
import { toast } from '../../ui/toast.ts';
import { refuseField, useForm } from '../../ui/use-form.ts';
import { AttestationMenu } from './attestation-menu.tsx';
import { RenewDialog, RestartDialog } from './connection-dialogs.tsx';
import { DialogMenu } from './dialog-menu.tsx';
import { NetworkDialog } from './network-dialog.tsx';

const labels = {
  place: 'Place task',
  remove: 'Remove task',
  addTags: 'Add tags',
  removeTags: 'Remove tags',
  move: 'Move',
  archive: 'Archive',
};
type Action = keyof typeof labels;

const blank = { task: '', since: '', tags: [] as string[], fleet: 'default' };
type Values = typeof blank;

interface Target {
  devices: Schemas['DeviceSelection'];
  count: number;
  onDone: () => void;
}

function apply(action: Action, devices: Target['devices'], { task, since, tags, fleet }: Values) {
  switch (action) {
    case 'place':
      return api.POST('/placements/bulk', {
        body: { action, devices, task, since: sinceOf(since) },
      });
    case 'remove':
      return api.POST('/placements/bulk', { body: { action, devices, task } });
    case 'addTags':
    case 'removeTags':
      if (tags.length === 0) throw refuseField('tags', 'name at least one tag');
      return api.POST('/devices/bulk', { body: { action, devices, tags } });
    case 'move':
      return api.POST('/devices/bulk', { body: { action, devices, fleet } });
    case 'archive':
      return api.POST('/devices/bulk', { body: { action, devices } });
  }
}

function question(action: Action, devices: string, task: string): string {
  return {
    place: `Place ${task} on ${devices}?`,
    remove: `Remove ${task} from ${devices}?`,
    addTags: `Add tags to ${devices}?`,
    removeTags: `Remove tags from ${devices}?`,
    move: `Move ${devices} to another fleet?`,
    archive: `Archive ${devices}?`,
  }[action];
}

function BulkDialog({
  action,
  devices,
  count,
  onDone,
  onClose,
}: Target & Closable & { action: Action }) {
  const form = useForm({
    initial: blank,
    submit: (values) => unwrap(apply(action, devices, values)),
    onDone({ selected, changed }) {
      const already =
        selected > changed ? ` ${formatCount(selected - changed)} needed no change.` : '';
      toast(`Changed ${plural(changed, 'device')}.${already}`);
      onClose();
      onDone();
    },
  });

  return (
    <FormDialog
      title={question(action, plural(count, 'device'), form.values.task || 'a task')}
      submitLabel={labels[action]}
      danger={action === 'archive' || action === 'remove'}
      form={form}
      onClose={onClose}
    >
      {(action === 'place' || action === 'remove') && <TaskPicker {...form.field('task')} />}
      {action === 'place' && <SinceField {...form.field('since')} />}
      {(action === 'addTags' || action === 'removeTags') && <TagsField {...form.field('tags')} />}
      {action === 'move' && <FleetSelect {...form.field('fleet')} />}
      {action === 'archive' && (
        <Text size="sm">
          This removes their tasks and revokes their certificates for good, so they can no longer
          connect. Their usage is kept.
        </Text>
      )}
    </FormDialog>
  );
}

const connectionActions = [
  { label: 'Restart', Dialog: RestartDialog },
  { label: 'Change network', Dialog: NetworkDialog },
  { label: 'Renew certificates', Dialog: RenewDialog },
];

function ConnectionMenu({ devices, count, onDone }: Target) {
  const name = plural(count, 'device');
  const items = connectionActions.map(({ label, Dialog }) => ({
    label,
    dialog: (close: () => void) => (
      <Dialog devices={devices} name={name} onDone={onDone} onClose={close} />
    ),
  }));
  return <DialogMenu label="Connection" items={items} />;
}

export function BulkActions(target: Target) {
  const changes = (Object.keys(labels) as Action[]).map((action) => (
    <DialogButton
      key={action}
      size="xs"
      dialog={(close) => <BulkDialog {...target} action={action} onClose={close} />}
    >
      {labels[action]}
    </DialogButton>
  ));
  return (
    <>
      <BanButton size="xs" target={{ devices: target.devices }} onDone={target.onDone} />
      {changes}
      <RollOutButton size="xs" devices={target.devices}>
        Update firmware
      </RollOutButton>
      <ConnectionMenu {...target} />
      <AttestationMenu {...target} name={plural(target.count, 'device')} />
    </>
  );
}
