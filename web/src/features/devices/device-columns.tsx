import { Group, Text } from '@mantine/core';
import type { Schemas } from '../../api/client.ts';
import { useFleets } from '../../api/directory.ts';
import type { Column } from '../../ui/data-table.tsx';
import { AttestationStatus } from '../../ui/domain/attestation.tsx';
import { DeviceName } from '../../ui/domain/names.tsx';
import { Presence } from '../../ui/domain/presence.tsx';
import { Count, Muted, RelativeTime } from '../../ui/figures.tsx';
import { Label, Status } from '../../ui/status.tsx';

type Device = Schemas['Device'];

const TAGS_SHOWN = 2;

function Health({ device }: { device: Device }) {
  if (device.archivedAt) return <Status tone="neutral">Archived</Status>;
  return (
    <Group gap={4} wrap="nowrap">
      <Presence value={device.presence} />
      {device.bannedCount > 0 && <Status tone="bad">{device.bannedCount} banned</Status>}
      {device.pending && <Status tone="warn">Pending</Status>}
      {device.clockFlagged && <Status tone="warn">Clock</Status>}
    </Group>
  );
}

function Tags({ tags }: { tags: string[] }) {
  return (
    <Group gap={4} wrap="nowrap" title={tags.join(', ')}>
      {tags.slice(0, TAGS_SHOWN).map((tag) => (
        <Label key={tag}>{tag}</Label>
      ))}
      {tags.length > TAGS_SHOWN && <Muted>+{tags.length - TAGS_SHOWN}</Muted>}
    </Group>
  );
}

/** The tags go under the name where the table would otherwise be wider than the page. */
function NameAndTags({ device: { name, tags } }: { device: Device }) {
  if (!name && tags.length === 0) return <Muted />;
  return (
    <Group gap="xs" style={{ rowGap: 2 }}>
      {name && (
        <Text inherit truncate maw={160} title={name}>
          {name}
        </Text>
      )}
      {tags.length > 0 && <Tags tags={tags} />}
    </Group>
  );
}

function FleetName({ id }: { id: string }) {
  return (
    <Text inherit truncate maw={160}>
      {useFleets().nameOf(id)}
    </Text>
  );
}

export const deviceColumns: Column<Device>[] = [
  {
    header: 'Device',
    sortKey: 'id',
    cell: ({ id, simulated }) => (
      <Group gap="xs" wrap="nowrap">
        <DeviceName id={id} />
        {simulated && <Label>Simulated</Label>}
      </Group>
    ),
  },
  {
    header: 'Name and tags',
    sortKey: 'name',
    secondary: true,
    cell: (device) => <NameAndTags device={device} />,
  },
  { header: 'State', cell: (device) => <Health device={device} /> },
  {
    header: 'Attestation',
    secondary: true,
    cell: ({ attestation }) => <AttestationStatus state={attestation} />,
  },
  { header: 'Fleet', secondary: true, cell: ({ fleet }) => <FleetName id={fleet} /> },
  {
    header: 'Tasks',
    kind: 'figure',
    secondary: true,
    cell: ({ taskCount }) => <Count value={taskCount} />,
  },
  {
    header: 'Last seen',
    kind: 'figure',
    sortKey: 'lastSeen',
    cell: ({ lastSeenAt }) => <RelativeTime at={lastSeenAt} />,
  },
];
