import { IconShieldCheck } from '@tabler/icons-react';
import type { Schemas } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { keyOf, useUrlState } from '../../lib/url-state.ts';
import { TwoLines } from '../../ui/cells.tsx';
import { type Column, DataTable } from '../../ui/data-table.tsx';
import { BanButton } from '../../ui/domain/ban-dialog.tsx';
import { DeviceName, TaskName } from '../../ui/domain/names.tsx';
import { describeTrap } from '../../ui/domain/trap-words.ts';
import { Count, Muted, RelativeTime } from '../../ui/figures.tsx';
import { optionsOf, SelectFilter } from '../../ui/filters.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty } from '../../ui/states.tsx';

const longerPeriods = { '168': 'Last 7 days', '720': 'Last 30 days' };

function causeOf({ lastTrap, lastMessage }: Schemas['CrashGroup']): string | null {
  if (lastTrap === null) return lastMessage;
  return lastMessage ? `${describeTrap(lastTrap)}: ${lastMessage}` : describeTrap(lastTrap);
}

export function Crashes() {
  const mayBan = useSession().may('fleet.write');
  const [url] = useUrlState();
  const hours = Number(keyOf(longerPeriods, url.hours) ?? 24);
  const { data, error, refetch } = useApi('/crashes', { query: { hours } });

  const columns: Column<Schemas['CrashGroup']>[] = [
    {
      header: 'Task',
      width: '40%',
      cell: (group) => <TwoLines first={<TaskName id={group.task} />} second={causeOf(group)} />,
    },
    {
      header: 'Program',
      cell: ({ program, programLabel }) => (
        <span
          title={program ?? undefined}
          style={{ whiteSpace: 'normal', overflowWrap: 'anywhere' }}
        >
          {programLabel ?? program ?? <Muted />}
        </span>
      ),
    },
    {
      header: 'Latest',
      secondary: true,
      cell: ({ lastAt, lastDevice }) => (
        <>
          <RelativeTime at={lastAt} /> on <DeviceName id={lastDevice} />
        </>
      ),
    },
    { header: 'Crashes', kind: 'figure', cell: ({ crashes }) => <Count value={crashes} /> },
    { header: 'Devices', kind: 'figure', cell: ({ devices }) => <Count value={devices} /> },
    {
      header: 'Actions',
      kind: 'actions',
      hidden: !mayBan,
      cell: ({ task }) => <BanButton size="compact-xs" target={{ task }} />,
    },
  ];

  return (
    <Panel
      title="Crashes"
      description="By task and program, across the fleet."
      flush
      actions={
        <SelectFilter
          name="hours"
          label="Period"
          any="Last 24 hours"
          options={optionsOf(longerPeriods)}
        />
      }
    >
      <DataTable
        label="Crashes"
        source={{ data: data?.items, error, refetch }}
        columns={columns}
        rowKey={({ task, program }) => `${task}/${program ?? ''}`}
        empty={<Empty icon={IconShieldCheck} title="No crashes in this period" />}
      />
    </Panel>
  );
}
