import { Group } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { formatDuration, plural } from '../../lib/format.ts';
import { type Column, Table } from '../../ui/data-table.tsx';
import { describeBanCause } from '../../ui/domain/ban-words.ts';
import { TierName } from '../../ui/domain/names.tsx';
import { Count, Duration, Muted } from '../../ui/figures.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Loaded } from '../../ui/states.tsx';
import { Status } from '../../ui/status.tsx';

type DesiredState = Schemas['DesiredState'];
type Desired = DesiredState['desired'];
type State = Schemas['DeviceState'];

interface Row {
  what: string;
  desired: ReactNode;
  reported: ReactNode;
}

const columns: Column<Row>[] = [
  { header: 'Item', cell: ({ what }) => what },
  { header: 'Desired', cell: ({ desired }) => desired },
  { header: 'Reported', cell: ({ reported }) => reported },
];

function TaskTerms({ tiers, banCause }: { tiers: string[]; banCause: string | undefined }) {
  if (tiers.length === 0 && !banCause) return <Muted>Not reported</Muted>;
  return (
    <Group gap={4} wrap="nowrap">
      {tiers.map((tier) => (
        <TierName key={tier} id={tier} />
      ))}
      {banCause && <Status tone="bad">Banned: {describeBanCause(banCause).toLowerCase()}</Status>}
    </Group>
  );
}

function taskRow(wanted: Desired['tasks'][number], state: State, isApplied: boolean): Row {
  const { task, tier, banCause } = wanted;
  const marks = state.lastReport?.tasks.filter((mark) => mark.task === task) ?? [];
  // A report counts every tier of the epoch, and only its version says which is the present one.
  const tiers = isApplied ? [tier] : marks.map((mark) => mark.tier);
  const reportedBan = state.banned.find((ban) => ban.task === task);
  return {
    what: task,
    desired: <TaskTerms tiers={[tier]} banCause={banCause} />,
    reported: <TaskTerms tiers={tiers} banCause={reportedBan?.cause} />,
  };
}

function describeScheduler({ policy, sliceMs }: Desired['scheduler']): string {
  return policy === 'round_robin' ? `Round robin, ${formatDuration(sliceMs)} each` : 'Cooperative';
}

function describeSleep({ sleepMs, scheduler }: Desired): string {
  if (sleepMs === 0) return 'Stays awake';
  return `${formatDuration(sleepMs)} after ${plural(scheduler.roundsPerWake, 'round')}`;
}

function rowsOf({ desired, state: progress, reportedVersion }: DesiredState, state: State): Row[] {
  const isApplied = progress === 'applied' && reportedVersion !== null;
  const confirmation = <Muted>{isApplied ? 'Confirmed' : 'Not confirmed'}</Muted>;
  const nextReportMs = state.lastReport?.nextReportMs;
  return [
    {
      what: 'State version',
      desired: <Count value={desired.version} />,
      reported:
        reportedVersion === null ? <Muted>Not reported</Muted> : <Count value={reportedVersion} />,
    },
    ...desired.tasks.map((task) => taskRow(task, state, isApplied)),
    {
      what: 'Scheduling policy',
      desired: describeScheduler(desired.scheduler),
      reported: confirmation,
    },
    { what: 'Deep sleep', desired: describeSleep(desired), reported: confirmation },
    {
      what: 'Report interval',
      desired: <Duration ms={desired.reportIntervalMs} />,
      reported: nextReportMs == null ? confirmation : <Duration ms={nextReportMs} />,
    },
  ];
}

function explain({ state, published }: DesiredState, presence: State['presence']): string {
  if (state === 'applied') return 'No change is waiting for the device.';
  if (!published) return 'The change is on its way to the broker.';
  if (presence === 'online') return 'The device has yet to confirm the latest change.';
  return `The device gets the change when it ${presence === 'sleeping' ? 'wakes' : 'connects'}.`;
}

function Progress({ state }: Pick<DesiredState, 'state'>) {
  if (state === 'pending') return <Status tone="warn">Pending</Status>;
  return <Status tone="good">Applied</Status>;
}

export function DesiredPanel({ id, state }: { id: string; state: State }) {
  const source = useApi('/devices/{id}/desired', { path: { id } });
  return (
    <Panel
      title="Desired and reported"
      description={source.data && explain(source.data, state.presence)}
      actions={source.data && <Progress state={source.data.state} />}
      flush
    >
      <Loaded source={source}>
        {(desired) => (
          <Table
            label="Desired and reported"
            rows={rowsOf(desired, state)}
            columns={columns}
            rowKey={({ what }) => what}
          />
        )}
      </Loaded>
    </Panel>
  );
}
