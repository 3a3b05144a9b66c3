import { Group } from '@mantine/core';
import { IconSubtask } from '@tabler/icons-react';
import type { Schemas } from '../../api/client.ts';
import { useWholeList } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { sentenceCase, sum } from '../../lib/format.ts';
import { type Column, DataTable } from '../../ui/data-table.tsx';
import { DialogButton } from '../../ui/dialogs.tsx';
import { TaskName, TenantName, TierName } from '../../ui/domain/names.tsx';
import { PlaceDialog, RemovePlacementButton } from '../../ui/domain/placements.tsx';
import { Count, Muted, RelativeTime, Ticks } from '../../ui/figures.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty } from '../../ui/states.tsx';
import { Status } from '../../ui/status.tsx';
import { archivedReason } from './device-actions.tsx';

type State = Schemas['DeviceState'];
type Placement = Schemas['Placement'];

/** Every task that is placed on the device, or that the device itself mentions. */
function rowsOf(placements: Placement[], { lastReport, banned, writtenOff }: State) {
  const marks = lastReport?.tasks ?? [];
  const tasks = new Set(
    [...placements, ...marks, ...banned, ...writtenOff].map(({ task }) => task),
  );

  return [...tasks].sort().map((task) => {
    const isThis = (entry: { task: string }) => entry.task === task;
    const own = marks.filter(isThis);
    const placement = placements.find(isThis);
    return {
      task,
      placement,
      tier: placement?.tier ?? own[0]?.tier,
      ticks: own.length > 0 ? sum(own.map(({ ticks }) => ticks)) : undefined,
      isHeld: own.some(({ held }) => held),
      ban: banned.find(isThis),
      writtenOffTicks: writtenOff.find(isThis)?.ticks,
    };
  });
}

type Row = ReturnType<typeof rowsOf>[number];

function RowState({ row: { placement, ban, isHeld, ticks } }: { row: Row }) {
  return (
    <Group gap={6} wrap="nowrap">
      {ban && <Status tone="bad">Banned: {sentenceCase(ban.cause).toLowerCase()}</Status>}
      {ban?.until && (
        <Muted>
          ends <RelativeTime at={ban.until} />
        </Muted>
      )}
      {isHeld && <Status tone="warn">Held</Status>}
      {!placement && <Status tone="neutral">Not placed</Status>}
      {placement &&
        !ban &&
        !isHeld &&
        (ticks === undefined ? (
          <Status tone="neutral">Not yet reported</Status>
        ) : (
          <Status tone="good">Placed</Status>
        ))}
    </Group>
  );
}

export function DeviceTasks({ device, state }: { device: Schemas['Device']; state: State }) {
  const mayPlace = useSession().may('tasks.write');
  const { data, error, refetch } = useWholeList('/placements', { query: { device: device.id } });

  const columns: Column<Row>[] = [
    { header: 'Task', cell: ({ task, placement }) => (placement ? <TaskName id={task} /> : task) },
    {
      header: 'Tenant',
      secondary: true,
      cell: ({ placement }) => (placement ? <TenantName id={placement.tenant} /> : <Muted />),
    },
    { header: 'Tier', cell: ({ tier }) => (tier ? <TierName id={tier} /> : <Muted />) },
    { header: 'State', cell: (row) => <RowState row={row} /> },
    {
      header: 'CPU',
      kind: 'figure',
      cell: ({ ticks }) => (ticks === undefined ? <Muted /> : <Ticks value={ticks} />),
    },
    {
      header: 'Ticks',
      kind: 'figure',
      secondary: true,
      cell: ({ ticks }) => (ticks === undefined ? <Muted /> : <Count value={ticks} />),
    },
    {
      header: 'Written off',
      kind: 'figure',
      hidden: state.writtenOff.length === 0,
      cell: (row) => (row.writtenOffTicks ? <Ticks value={row.writtenOffTicks} /> : <Muted />),
    },
    {
      header: 'Actions',
      kind: 'actions',
      hidden: !mayPlace,
      cell: ({ placement }) => placement && <RemovePlacementButton placement={placement} />,
    },
  ];
  const writeOffNote =
    state.writtenOff.length > 0
      ? ' What a task ran after its removal is written off, not billed.'
      : '';

  return (
    <Panel
      title="Tasks"
      description={`Totals since the device's counters last restarted.${writeOffNote}`}
      flush
      actions={
        mayPlace && (
          <DialogButton
            size="xs"
            disabledBecause={archivedReason(device)}
            dialog={(close) => <PlaceDialog device={device.id} onClose={close} />}
          >
            Place a task
          </DialogButton>
        )
      }
    >
      <DataTable
        label="Tasks"
        source={{ data: data && rowsOf(data, state), error, refetch }}
        columns={columns}
        rowKey={({ task }) => task}
        empty={
          <Empty icon={IconSubtask} title="No tasks on this device">
            Its CPU is free to lease.
          </Empty>
        }
      />
    </Panel>
  );
}
