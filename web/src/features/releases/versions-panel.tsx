import { Group, Progress, Stack } from '@mantine/core';
import { IconCpu } from '@tabler/icons-react';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { neutralColours } from '../../lib/colours.ts';
import { formatShare, percentOf } from '../../lib/format.ts';
import { type Column, DataTable } from '../../ui/data-table.tsx';
import { ReleaseLink, versionOf } from '../../ui/domain/release-names.tsx';
import { Count, Muted } from '../../ui/figures.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty } from '../../ui/states.tsx';
import { Label, Status } from '../../ui/status.tsx';

type Fleet = Schemas['FleetVersions'];

/** The devices of one fleet that run the same image, or whose image is not listed. */
interface Share {
  key: string;
  fleet: Fleet;
  isFirst: boolean;
  image: ReactNode;
  chip?: string;
  isRelease: boolean;
  deviceCount: number;
}

function ImageName({ release, version, digest, isWithdrawn }: Fleet['versions'][number]) {
  return (
    <Group gap="2px 8px" py={4} style={{ whiteSpace: 'normal', overflowWrap: 'anywhere' }}>
      {release ? <ReleaseLink id={release} version={version} /> : versionOf({ version })}
      {!release && <Muted>{digest.slice(0, 8)}, not a release</Muted>}
      {isWithdrawn && <Status tone="warn">Withdrawn</Status>}
    </Group>
  );
}

function sharesOf(fleet: Fleet): Share[] {
  const listed = fleet.versions.map((version) => ({
    image: <ImageName {...version} />,
    chip: version.chip,
    isRelease: version.release !== null,
    deviceCount: version.deviceCount,
  }));
  const rest = [
    { image: <Muted>Other images</Muted>, isRelease: false, deviceCount: fleet.otherCount },
    { image: <Muted>Not reported</Muted>, isRelease: false, deviceCount: fleet.unreportedCount },
  ];
  return [...listed, ...rest]
    .filter(({ deviceCount }) => deviceCount > 0)
    .map((share, index) => ({
      ...share,
      fleet,
      key: `${fleet.fleet}/${index}`,
      isFirst: index === 0,
    }));
}

function ShareBar({ deviceCount, fleet, isRelease }: Share) {
  return (
    <Stack miw={120} aria-hidden>
      <Progress
        value={percentOf(deviceCount, fleet.deviceCount)}
        color={isRelease ? undefined : neutralColours.others}
      />
    </Stack>
  );
}

const columns: Column<Share>[] = [
  {
    header: 'Fleet',
    width: '20%',
    cell: ({ fleet, isFirst }) =>
      isFirst && (
        <Link to="/fleets/$id" params={{ id: fleet.fleet }}>
          {fleet.fleetName}
        </Link>
      ),
  },
  { header: 'Version', cell: ({ image }) => image },
  { header: 'Chip', secondary: true, cell: ({ chip }) => chip && <Label>{chip}</Label> },
  {
    header: 'Share of the fleet',
    width: '28%',
    secondary: true,
    cell: (share) => (
      <Group wrap="nowrap" gap="sm" grow preventGrowOverflow={false}>
        <ShareBar {...share} />
        <span style={{ flex: '0 0 3.5em', textAlign: 'right' }}>
          {formatShare(share.deviceCount, share.fleet.deviceCount)}
        </span>
      </Group>
    ),
  },
  { header: 'Devices', kind: 'figure', cell: ({ deviceCount }) => <Count value={deviceCount} /> },
];

export function VersionsPanel() {
  const versions = useApi('/firmware-versions', {});
  return (
    <Panel
      title="Versions across the fleet"
      description="What each device last said that it runs."
      flush
    >
      <DataTable
        label="Versions"
        source={{ ...versions, data: versions.data?.fleets.flatMap(sharesOf) }}
        columns={columns}
        rowKey={({ key }) => key}
        empty={<Empty icon={IconCpu} title="No device is enrolled" />}
      />
    </Panel>
  );
}
