import { Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { usePagedList } from '../../api/queries.ts';
import { WrappingCell } from '../../ui/cells.tsx';
import { type Column, DataTable } from '../../ui/data-table.tsx';
import { ReleaseLink } from '../../ui/domain/release-names.tsx';
import { Bytes, Count, RelativeTime } from '../../ui/figures.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Label, Status } from '../../ui/status.tsx';
import { FirstRelease } from './first-release.tsx';
import { type Release, trustsKeyInUse } from './release.ts';

function Summary({ release }: { release: Release }) {
  return (
    <WrappingCell minWidthPx={90}>
      <Group gap="2px 8px">
        <ReleaseLink id={release.id} version={release.version} />
        {release.withdrawnAt && <Status tone="neutral">Withdrawn</Status>}
        {!trustsKeyInUse(release) && <Status tone="warn">Trusts no key</Status>}
      </Group>
      {release.notes && (
        <Text size="xs" c="dimmed" lineClamp={2}>
          {release.notes}
        </Text>
      )}
    </WrappingCell>
  );
}

/** `action` is what other features can do with a release. */
export function ReleasesPanel({ action }: { action?: (release: Release) => ReactNode }) {
  const releases = usePagedList('/releases', { query: { limit: 10 } });

  const columns: Column<Release>[] = [
    { header: 'Version', width: '36%', cell: (release) => <Summary release={release} /> },
    { header: 'Chip', cell: ({ chip }) => <Label>{chip}</Label> },
    {
      header: 'Uploaded',
      secondary: true,
      cell: ({ uploadedAt }) => <RelativeTime at={uploadedAt} />,
    },
    { header: 'Size', kind: 'figure', secondary: true, cell: ({ size }) => <Bytes value={size} /> },
    {
      header: 'Programs',
      kind: 'figure',
      secondary: true,
      cell: ({ programs }) => <Count value={programs.length} />,
    },
    { header: 'Devices', kind: 'figure', cell: ({ deviceCount }) => <Count value={deviceCount} /> },
    { header: 'Actions', kind: 'actions', hidden: !action, cell: (release) => action?.(release) },
  ];

  return (
    <Panel title={releases.data?.length === 0 ? 'Your first release' : 'Uploaded'} flush>
      <DataTable
        label="Releases"
        source={releases}
        columns={columns}
        rowKey={({ id }) => id}
        empty={<FirstRelease />}
      />
    </Panel>
  );
}
