import type { Usage, UsageFilter, UsageGroup } from '@sublet/schemas/http/usage';
import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { presentRange, type Range, resolveRange } from './buckets.ts';
import { matching, Points, slicesOf, sumOf } from './rollup-query.ts';

const GROUPS: Record<UsageGroup, { column: string; table: string; label: string }> = {
  tenant: { column: 'tasks.tenant_id', table: 'tenants', label: 'name' },
  task: { column: 'rollup.task_id', table: 'tasks', label: 'id' },
  tier: { column: 'rollup.tier_id', table: 'tiers', label: 'name' },
  fleet: { column: 'rollup.fleet_id', table: 'fleets', label: 'name' },
  device: { column: 'rollup.device_id', table: 'devices', label: 'name' },
};

/** The names of devices and fleets are the manufacturer's own notes, and may tell of other tenants. */
export type ScopedFilter = UsageFilter & { forTenant: boolean };

interface Cell {
  key: string;
  label: string;
  bucket: number;
  ticks: string;
}

/** The ticks of each group in each bucket, where there are any. */
export function usageCells(filter: ScopedFilter, range: Range, now: Date) {
  const needsDevices = filter.device !== undefined || filter.groupBy === 'device';
  const { column, table, ...group } = GROUPS[filter.groupBy];
  const label =
    filter.forTenant && ['device', 'fleet'].includes(filter.groupBy) ? 'id' : group.label;
  const conditions = matching({
    'tasks.tenant_id': filter.tenant,
    'rollup.task_id': filter.task,
    'rollup.tier_id': filter.tier,
    'rollup.fleet_id': filter.fleet,
    'rollup.device_id': filter.device,
  });
  return sql<Cell>`
    (SELECT key, coalesce(${sql.ref(`named.${label}`)} COLLATE "C", key) AS label, bucket, ticks
    FROM (
      SELECT ${sql.ref(column)} AS key, slice.bucket, ${sumOf('ticks')} AS ticks
      FROM ${slicesOf(needsDevices ? 'usage_by_device' : 'usage_by_fleet', range, now)}
      JOIN tasks ON tasks.id = rollup.task_id
      WHERE ${conditions}
      GROUP BY 1, 2
    ) AS sums
    LEFT JOIN ${sql.table(table)} AS named ON named.id = key
    WHERE ticks > 0)`;
}

function presentTicks(points: Points) {
  const { total, ...rest } = points.present();
  return { ticks: total, ...rest };
}

export async function readUsage(
  db: Database,
  query: ScopedFilter & { limit: number },
  now: Date,
): Promise<Usage> {
  const range = resolveRange(query);
  // Groups past the limit find no row among the largest, and so fall together under a null key.
  const { rows } = await sql<Omit<Cell, 'key'> & { key: string | null; groups: number }>`
    WITH cells AS ${usageCells(query, range, now)},
    totals AS (SELECT key, label, sum(ticks) AS total FROM cells GROUP BY key, label),
    largest AS (SELECT * FROM totals ORDER BY total DESC, key LIMIT ${query.limit})
    SELECT largest.key, largest.label, bucket, sum(ticks) AS ticks,
      (SELECT count(*)::int FROM totals) AS groups
    FROM cells LEFT JOIN largest ON largest.key = cells.key
    GROUP BY largest.key, largest.label, largest.total, bucket
    ORDER BY largest.total DESC, largest.key`.execute(db);

  const total = new Points(range);
  const others = new Points(range);
  const series = new Map<string, { label: string; points: Points }>();
  for (const { key, label, bucket, ticks } of rows) {
    total.add(bucket, ticks);
    if (key === null) {
      others.add(bucket, ticks);
      continue;
    }
    const group = series.get(key) ?? { label, points: new Points(range) };
    group.points.add(bucket, ticks);
    series.set(key, group);
  }

  const otherGroups = (rows[0]?.groups ?? 0) - series.size;
  return {
    ...presentRange(range),
    groupBy: query.groupBy,
    total: presentTicks(total),
    series: [...series].map(([key, { label, points }]) => ({
      key,
      label,
      ...presentTicks(points),
    })),
    others: otherGroups > 0 ? { groups: otherGroups, ...presentTicks(others) } : null,
  };
}
