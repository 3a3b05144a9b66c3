import { Group } from '@mantine/core';
import { IconCpu } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client.ts';
import { usePagedList } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { useUrlState } from '../../lib/url-state.ts';
import { type Column, DataTable } from '../data-table.tsx';
import { Muted, Time } from '../figures.tsx';
import { FlagFilter } from '../filters.tsx';
import { Panel } from '../panel.tsx';
import { Empty } from '../states.tsx';
import { Status } from '../status.tsx';
import { DeviceName, TaskName } from './names.tsx';
import { RemovePlacementButton } from './placements.tsx';
import { Presence } from './presence.tsx';

type Placement = Schemas['Placement'];

const PLACEMENTS_PER_PAGE = 10;

function stateOf({ until, banned, pending }: Placement) {
  if (until) {
    return (
      <Muted>
        Ended <Time at={until} />
      </Muted>
    );
  }
  if (!banned && !pending) return 'Placed';
  return (
    <Group gap={4} wrap="nowrap">
      {banned && <Status tone="bad">Banned</Status>}
      {pending && <Status tone="warn">Pending</Status>}
    </Group>
  );
}

export function PlacementsPanel({
  of,
  actions,
}: {
  of: { task?: string; tenant?: string };
  actions?: ReactNode;
}) {
  const { may } = useSession();
  const [{ ended }] = useUrlState();
  const placements = usePagedList('/placements', {
    query: { ...of, state: ended === 'true' ? 'all' : 'open', limit: PLACEMENTS_PER_PAGE },
  });

  const columns: Column<Placement>[] = [
    { header: 'Device', cell: ({ device }) => <DeviceName id={device} /> },
    { header: 'Task', hidden: Boolean(of.task), cell: ({ task }) => <TaskName id={task} /> },
    { header: 'Presence', cell: ({ presence }) => <Presence value={presence} /> },
    { header: 'State', cell: stateOf },
    { header: 'Since', secondary: true, cell: ({ since }) => <Time at={since} /> },
    {
      header: 'Actions',
      kind: 'actions',
      hidden: !may('tasks.write'),
      cell: (placement) => !placement.until && <RemovePlacementButton placement={placement} />,
    },
  ];

  return (
    <Panel
      title="Placements"
      flush
      actions={
        <>
          <FlagFilter name="ended" label="Include ended" />
          {actions}
        </>
      }
    >
      <DataTable
        label="Placements"
        source={placements}
        columns={columns}
        rowKey={({ id }) => id}
        empty={
          <Empty icon={IconCpu} title="Not placed on any device">
            A task uses CPU only on devices where it is placed.
          </Empty>
        }
      />
    </Panel>
  );
}
