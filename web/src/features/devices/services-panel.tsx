import { Box } from '@mantine/core';
import type { Schemas } from '../../api/client.ts';
import { formatBytes, formatShare, plural } from '../../lib/format.ts';
import { type Column, Table } from '../../ui/data-table.tsx';
import { TaskName } from '../../ui/domain/names.tsx';
import { Bytes, Duration, Muted, RelativeTime } from '../../ui/figures.tsx';
import { Facts, Panel, PanelRow } from '../../ui/panel.tsx';

type Services = Schemas['DeviceServices'];
type Partition = Schemas['Partition'] & { place: number };

const INDENT_PX = 16;

function listOf(items: string[], separator = ', ') {
  return items.length > 0 ? items.join(separator) : undefined;
}

function factsOf({ names, sensors, calls, files, mailboxes }: Services) {
  const fileLines = files.map(({ task, store, count, bytes }) => {
    const place = store === 'ram' ? 'RAM' : store;
    return `${task}: ${plural(count, 'file')} in ${place}, ${formatBytes(bytes)}`;
  });
  const mailLines = mailboxes.map(
    ({ task, count, bytes }) => `${task}: ${plural(count, 'message')}, ${formatBytes(bytes)}`,
  );
  return {
    'In its image': listOf(names.map((name) => name.replaceAll('_', ' '))) ?? 'None',
    Sensors: listOf(
      sensors.map(({ name, unit, failing }) => `${name} (${failing ? 'failing' : unit})`),
    ),
    Calls: listOf(calls),
    Files: listOf(fileLines, '; '),
    'Waiting mail': listOf(mailLines, '; '),
  };
}

function PartitionName({ partition: { task, name, depth } }: { partition: Partition }) {
  if (name === null) return <TaskName id={task} />;
  return (
    <Box pl={(depth - 1) * INDENT_PX}>
      <Muted>└</Muted> {name}
    </Box>
  );
}

function Rights({ partition: { rights, depth } }: { partition: Partition }) {
  if (depth === 0 || rights === null) return <Muted>All of the task's</Muted>;
  return listOf(rights) ?? 'None';
}

function columnsFor(taskMemoryBytes: number | null): Column<Partition>[] {
  return [
    { header: 'Partition', cell: (partition) => <PartitionName partition={partition} /> },
    {
      header: 'Rights',
      secondary: true,
      wraps: true,
      cell: (partition) => <Rights partition={partition} />,
    },
    {
      header: 'Can reach',
      kind: 'figure',
      cell: ({ memoryBytes }) => <Bytes value={memoryBytes} />,
    },
    {
      header: taskMemoryBytes ? `Of ${formatBytes(taskMemoryBytes)}` : 'Share',
      kind: 'figure',
      cell: ({ memoryBytes }) =>
        taskMemoryBytes ? formatShare(memoryBytes, taskMemoryBytes) : <Muted />,
    },
    {
      header: 'CPU',
      kind: 'figure',
      cell: ({ cpuUs }) =>
        cpuUs === null ? <Muted /> : <Duration ms={Math.round(cpuUs / 1000)} />,
    },
  ];
}

/** Absent for a device whose firmware says nothing of services. */
export function ServicesPanel({ state }: { state: Schemas['DeviceState'] }) {
  const { services, inventory } = state;
  if (!services || !inventory) return null;
  const partitions = services.partitions.map((partition, place) => ({ ...partition, place }));
  const reported = <RelativeTime at={inventory.reportedAt} />;

  return (
    <Panel
      title="Services"
      description="What its firmware offers to tasks. A child's memory lies within its parent's, and its CPU time is billed to the task."
      flush
    >
      <PanelRow>
        <Facts facts={{ ...factsOf(services), Reported: reported }} />
      </PanelRow>
      {partitions.length > 0 && (
        <Table
          label="Partitions"
          rows={partitions}
          columns={columnsFor(services.taskMemoryBytes)}
          rowKey={({ place }) => String(place)}
        />
      )}
    </Panel>
  );
}
