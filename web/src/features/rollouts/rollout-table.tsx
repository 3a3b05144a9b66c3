import { Stack, Text } from '@mantine/core';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { useFleets } from '../../api/directory.ts';
import { type Query, usePagedList } from '../../api/queries.ts';
import { TwoLines } from '../../ui/cells.tsx';
import { type Column, DataTable } from '../../ui/data-table.tsx';
import { releaseName } from '../../ui/domain/release-names.tsx';
import { RelativeTime } from '../../ui/figures.tsx';
import type { Rollout } from '../../ui/domain/rollout/words.ts';
import { CountsBar, describeCounts, RolloutState } from './progress.tsx';

function Reach({ rollout: { release, fleet, tag, returnOf } }: { rollout: Rollout }) {
  const fleets = useFleets();
  const what = release ? releaseName(release) : 'Several releases';
  if (returnOf) return `Return · ${what}`;
  if (fleet) return `${fleets.nameOf(fleet)} · ${what}`;
  return `${tag ? `Tagged ${tag}` : 'A selection'} · ${what}`;
}

export function RolloutName({ rollout: { id, name } }: { rollout: Rollout }) {
  return (
    <Link to="/rollouts/$id" params={{ id }}>
      {name}
    </Link>
  );
}

const columns: Column<Rollout>[] = [
  {
    header: 'Rollout',
    cell: (rollout) => (
      <TwoLines first={<RolloutName rollout={rollout} />} second={<Reach rollout={rollout} />} />
    ),
  },
  { header: 'State', cell: ({ state }) => <RolloutState state={state} /> },
  {
    header: 'Progress',
    width: '26%',
    cell: ({ counts }) => (
      <Stack gap={6} pt={6} pr="md">
        <CountsBar counts={counts} />
        <Text size="xs" c="dimmed">
          {describeCounts(counts)}
        </Text>
      </Stack>
    ),
  },
];

const started: Column<Rollout> = {
  header: 'Started',
  secondary: true,
  cell: ({ createdAt, createdBy }) => (
    <TwoLines first={<RelativeTime at={createdAt} />} second={createdBy} />
  ),
};

interface RolloutTableProps {
  query: Query<'/rollouts'>;
  /** Without who started each, for a narrow panel. */
  compact?: boolean;
  empty: ReactNode;
}

export function RolloutTable({ query, compact, empty }: RolloutTableProps) {
  const rollouts = usePagedList('/rollouts', { query });
  return (
    <DataTable
      label="Rollouts"
      source={rollouts}
      columns={compact ? columns : [...columns, started]}
      rowKey={({ id }) => id}
      empty={empty}
    />
  );
}
