import type { Schemas } from '../../api/client.ts';
import { useTenants, useTiers } from '../../api/directory.ts';
import { type Query, useApi } from '../../api/queries.ts';
import { neutralColours, seriesColour } from '../../lib/colours.ts';
import { plural, sum } from '../../lib/format.ts';
import { CHARTED_GROUPS, type Series } from '../chart/model.ts';

type Usage = Schemas['Usage'];
export type UsageGroup = Usage['groupBy'];

export const groupLabels: Record<UsageGroup, string> = {
  tenant: 'Tenant',
  task: 'Task',
  tier: 'Tier',
  fleet: 'Fleet',
  device: 'Device',
};

function restOf(usage: Usage): Series[] {
  const uncharted = usage.series.slice(CHARTED_GROUPS);
  const count = uncharted.length + (usage.others?.groups ?? 0);
  if (count === 0) return [];

  const parts = usage.others ? [...uncharted, usage.others] : uncharted;
  const points = usage.buckets.map((_, index) =>
    String(sum(parts.map((part) => part.points[index] ?? 0))),
  );
  return [{ key: ':others', label: plural(count, 'other'), colour: neutralColours.others, points }];
}

export type UsageSource = ReturnType<typeof useUsage>;

/** Usage, with the series to chart: the largest groups in their colours, then the rest as one. */
export function useUsage(query: Query<'/usage'>) {
  const { data: usage, error, refetch } = useApi('/usage', { query });
  const tenants = useTenants();
  const tiers = useTiers();
  if (!usage) return { data: undefined, error, refetch };

  // In key order, so that colours and bands stay put as the ranking changes.
  const charted = usage.series
    .slice(0, CHARTED_GROUPS)
    .toSorted((a, b) => a.key.localeCompare(b.key));

  const colourOf = (key: string, position: number): string => {
    if (usage.groupBy === 'tenant') return tenants.colourOf(key);
    return seriesColour(
      usage.groupBy === 'tier' ? tiers.all.findIndex(({ id }) => id === key) : position,
    );
  };

  const series = charted.map((one, position) => ({ ...one, colour: colourOf(one.key, position) }));
  return { data: { usage, axis: usage, series: [...series, ...restOf(usage)] }, error, refetch };
}
