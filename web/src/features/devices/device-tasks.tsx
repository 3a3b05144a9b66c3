import { Group } from '@mantine/core';
import { IconSubtask } from '@tabler/icons-react';
import type { Schemas } from '../../api/client.ts';
import { useApi, useWholeList } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { sum } from '../../lib/format.ts';
import { type Column, DataTable } from '../../ui/data-table.tsx';
import { DialogButton } from '../../ui/dialogs.tsx';
import { BanButton } from '../../ui/domain/ban-dialog.tsx';
import { describeBanCause, isServersCause } from '../../ui/domain/ban-words.ts';
import { ClearBanButton } from '../../ui/domain/clear-ban-button.tsx';
import { TaskName, TenantName, TierName } from '../../ui/domain/names.tsx';
import { PlaceDialog, RemovePlacementButton } from '../../ui/domain/placements.tsx';
import { Count, Muted, RelativeTime, Ticks } from '../../ui/figures.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty } from '../../ui/states.tsx';
import { Status } from '../../ui/status.tsx';
import { archivedReason } from './device-actions.tsx';
import { describeProgramState } from './firmware-words.ts';

type State = Schemas['DeviceState'];
type Placement = Schemas['Placement'];
type DesiredState = Schemas['DesiredState'];

/** What the device has been told about the task's ban, and has yet to do. */
function banChangeOf(task: string, { banned }: State, told: DesiredState | undefined) {
  if (told?.state !== 'pending') return undefined;
  const shouldBeBanned = told.desired.tasks.some((one) => one.task === task && one.banned);
  const isBanned = banned.some((ban) => ban.task === task && isServersCause(ban.cause));
  if (shouldBeBanned === isBanned) return undefined;
  return shouldBeBanned ? 'Ban pending' : 'Lift pending';
}

/** Every task that is placed on the device, or that the device itself mentions. */
function rowsOf(placements: Placement[], state: State, told: DesiredState | undefined) {
  const { lastReport, banned, writtenOff } = state;
  const marks = lastReport?.tasks ?? [];
  const programs = state.inventory?.tasks ?? [];
  const tasks = new Set(
    [...placements, ...marks, ...programs, ...banned, ...writtenOff].map(({ task }) => task),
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
      program: programs.find(isThis),
      ban: banned.find(isThis),
      banChange: banChangeOf(task, state, told),
      writtenOffTicks: writtenOff.find(isThis)?.ticks,
    };
  });
}

type Row = ReturnType<typeof rowsOf>[number];

function ReportedBan({ ban }: { ban: State['banned'][number] }) {
  return (
    <>
      <Status tone="bad">Banned: {describeBanCause(ban.cause).toLowerCase()}</Status>
      {ban.until && (
        <Muted>
          ends <RelativeTime at={ban.until} />
        </Muted>
      )}
    </>
  );
}

function PlacementState({ row }: { row: Row }) {
  const { placement, ban, banChange, isHeld, ticks, program } = row;
  if (!placement) return <Status tone="neutral">Not placed</Status>;
  if (banChange) return <Status tone="warn">{banChange}</Status>;
  if (ban || isHeld) return null;
  if (ticks === undefined && !program) return <Status tone="neutral">Not yet reported</Status>;
  if (placement.pending) return <Status tone="warn">Pending</Status>;
  return <Status tone="good">Placed</Status>;
}

function RowState({ row }: { row: Row }) {
  return (
    <Group gap={6} wrap="nowrap">
      {row.ban && <ReportedBan ban={row.ban} />}
      {row.isHeld && <Status tone="warn">Held</Status>}
      <PlacementState row={row} />
    </Group>
  );
}

function ProgramState({ row: { program } }: { row: Row }) {
  if (!program) return <Muted />;
  return (
    <span title={program.program ? `Program ${program.program}` : undefined}>
      <Status tone={program.state === 'ready' ? 'good' : 'warn'}>
        {describeProgramState(program.state)}
      </Status>
    </span>
  );
}

function RowActions({ placement, ban }: { placement: Placement; ban: Row['ban'] }) {
  const { task, device } = placement;
  return (
    <>
      {ban && !isServersCause(ban.cause) && <ClearBanButton task={task} device={device} />}
      <BanButton size="compact-xs" target={{ task, device }} />
      <RemovePlacementButton placement={placement} />
    </>
  );
}

export function DeviceTasks({ device, state }: { device: Schemas['Device']; state: State }) {
  const mayPlace = useSession().may('tasks.write');
  const { data, error, refetch } = useWholeList('/placements', { query: { device: device.id } });
  const told = useApi('/devices/{id}/desired', { path: { id: device.id } }).data;

  const columns: Column<Row>[] = [
    { header: 'Task', cell: ({ task, placement }) => (placement ? <TaskName id={task} /> : task) },
    {
      header: 'Tenant',
      secondary: true,
      cell: ({ placement }) => (placement ? <TenantName id={placement.tenant} /> : <Muted />),
    },
    { header: 'Tier', cell: ({ tier }) => (tier ? <TierName id={tier} /> : <Muted />) },
    { header: 'State', cell: (row) => <RowState row={row} /> },
    { header: 'Program', hidden: !state.inventory, cell: (row) => <ProgramState row={row} /> },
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
      cell: ({ placement, ban }) => placement && <RowActions placement={placement} ban={ban} />,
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
        source={{ data: data && rowsOf(data, state, told), error, refetch }}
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
