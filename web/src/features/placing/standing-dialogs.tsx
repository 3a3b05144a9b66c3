import { Autocomplete, NativeSelect, Radio, Stack, Text } from '@mantine/core';
import { IconCheck } from '@tabler/icons-react';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { useTags } from '../../api/directory.ts';
import { useApi, usePagedList } from '../../api/queries.ts';
import { plural } from '../../lib/format.ts';
import { type Column, DataTable } from '../../ui/data-table.tsx';
import { type Closable, Dialog, FormDialog } from '../../ui/dialogs.tsx';
import { DeviceName } from '../../ui/domain/names.tsx';
import { FleetSelect, TaskPicker } from '../../ui/domain/pickers.tsx';
import { optionsOf } from '../../ui/filters.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty } from '../../ui/states.tsx';
import { toast } from '../../ui/toast.ts';
import { asSentence, refuseField, useForm } from '../../ui/use-form.ts';

/** The task or the fleet whose page this is. */
export interface StandingScope {
  task?: string;
  fleet?: string;
}

type StandingProps = Closable & { standing: Schemas['StandingPlacement'] };

function Reach({ target }: { target: { fleet: string } | { tag: string } }) {
  const { data, error } = useApi('/devices', { query: { ...target, limit: 1 } });
  if (!data || error) return null;
  return (
    <Text size="sm" role="status">
      This covers {plural(data.total, 'device')} now, and any that join later.
    </Text>
  );
}

export function NewStandingDialog({ of, onClose }: Closable & { of: StandingScope }) {
  const tags = useTags();
  const form = useForm({
    initial: { task: of.task ?? '', by: 'fleet', fleet: of.fleet ?? 'default', tag: '' },
    async submit({ task, by, fleet, tag }) {
      const body = by === 'fleet' ? { task, fleet } : { task, tag };
      const { placed } = await unwrap(api.POST('/standing-placements', { body }));
      toast(`${task} is on ${plural(placed, 'matching device')}.`);
    },
    onDone: onClose,
  });
  const { by, fleet, tag } = form.values;

  // Both fields show even where the page fixes one, because a refusal can name either.
  return (
    <FormDialog title="New standing placement" submitLabel="Place" form={form} onClose={onClose}>
      <TaskPicker {...form.field('task')} />
      {!of.fleet && (
        <NativeSelect
          label="Devices"
          data={optionsOf({ fleet: 'All in a fleet', tag: 'All with a tag' })}
          {...form.field('by')}
        />
      )}
      {by === 'fleet' ? (
        <FleetSelect {...form.field('fleet')} />
      ) : (
        <Autocomplete
          label="Tag"
          data={tags}
          limit={8}
          openOnFocus={false}
          {...form.field('tag')}
        />
      )}
      {(by === 'fleet' || tag) && <Reach target={by === 'fleet' ? { fleet } : { tag }} />}
    </FormDialog>
  );
}

export function EndStandingDialog({ standing, onClose }: StandingProps) {
  const { id, task, placed } = standing;
  const form = useForm({
    initial: { placements: '' },
    async submit({ placements }) {
      if (!placements) throw refuseField('placements', 'choose what happens to them');
      const body = { endPlacements: placements === 'end' };
      await unwrap(api.POST('/standing-placements/{id}/end', { params: { path: { id } }, body }));
      toast(`Ended the standing placement of ${task}.`);
    },
    onDone: onClose,
  });

  return (
    <FormDialog
      title={`End this standing placement of ${task}?`}
      submitLabel="End standing placement"
      danger
      form={form}
      onClose={onClose}
    >
      <Radio.Group
        label={`Its placements, on ${plural(placed, 'device')}`}
        {...form.field('placements')}
      >
        <Stack gap="xs" my="xs">
          <Radio value="keep" label="Keep them" description="Only later devices go without it." />
          <Radio
            value="end"
            label="End them too"
            description="Those made by hand, or covered by another standing placement, stay."
          />
        </Stack>
      </Radio.Group>
    </FormDialog>
  );
}

type Gap = Schemas['StandingGap'];

function explain({ state, reason }: Gap): string {
  if (reason !== null) return `${asSentence(reason)}.`;
  return state === 'removed' ? 'It was removed by hand.' : 'It is about to be placed.';
}

const gapColumns: Column<Gap>[] = [
  { header: 'Device', cell: ({ device }) => <DeviceName id={device} /> },
  { header: 'Why', wraps: true, cell: explain },
];

export function GapsDialog({ standing: { id, task }, onClose }: StandingProps) {
  const gaps = usePagedList('/standing-placements/{id}/gaps', {
    path: { id },
    query: { limit: 10 },
  });
  return (
    <Dialog title={`Devices without ${task}`} wide onClose={onClose}>
      <Text size="sm" mb="sm">
        A device that is full gets the task as soon as it has room.
      </Text>
      <Panel flush>
        <DataTable
          label="Devices without the task"
          source={gaps}
          columns={gapColumns}
          rowKey={({ device }) => device}
          empty={<Empty icon={IconCheck} title="Every matching device has it" />}
        />
      </Panel>
    </Dialog>
  );
}
