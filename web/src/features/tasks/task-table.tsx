import { Group } from '@mantine/core';
import { IconSubtask } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client.ts';
import { type Query, usePagedList } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { formatCount } from '../../lib/format.ts';
import { type Column, DataTable } from '../../ui/data-table.tsx';
import { TaskName, TenantName, TierName } from '../../ui/domain/names.tsx';
import { useUsageColumn } from '../../ui/domain/usage-column.tsx';
import { Count } from '../../ui/figures.tsx';
import { Empty } from '../../ui/states.tsx';
import { Status } from '../../ui/status.tsx';

type Task = Schemas['Task'];

export function TaskState({ task }: { task: Task }) {
  if (task.archivedAt) return <Status tone="neutral">Archived</Status>;
  if (task.deviceCount === 0) return <Status tone="neutral">Not placed</Status>;

  const { bannedCount, pendingCount } = task;
  if (bannedCount + pendingCount === 0) return <Status tone="good">Placed</Status>;
  return (
    <Group gap={4}>
      {bannedCount > 0 && <Status tone="bad">Banned on {formatCount(bannedCount)}</Status>}
      {pendingCount > 0 && <Status tone="warn">Pending on {formatCount(pendingCount)}</Status>}
    </Group>
  );
}

const noTasks = (
  <Empty icon={IconSubtask} title="No tasks yet">
    A task is one of a tenant's workloads, placed on devices to run.
  </Empty>
);

export function TaskTable({
  query,
  empty = noTasks,
}: {
  query: Query<'/tasks'>;
  empty?: ReactNode;
}) {
  const isStaff = useSession().may('fleet.read');
  const tasks = usePagedList('/tasks', { query });

  const columns: Column<Task>[] = [
    { header: 'Task', wraps: true, cell: ({ id }) => <TaskName id={id} /> },
    {
      header: 'Tenant',
      secondary: true,
      hidden: !isStaff || Boolean(query.tenant),
      cell: ({ tenant }) => <TenantName id={tenant} />,
    },
    { header: 'Tier', secondary: true, cell: ({ tier }) => <TierName id={tier} /> },
    { header: 'State', cell: (task) => <TaskState task={task} /> },
    {
      header: 'Devices',
      kind: 'figure',
      secondary: true,
      cell: ({ deviceCount }) => <Count value={deviceCount} />,
    },
    useUsageColumn('task', { tenant: query.tenant }),
  ];
  return (
    <DataTable
      label="Tasks"
      source={tasks}
      columns={columns}
      rowKey={({ id }) => id}
      empty={empty}
    />
  );
}
