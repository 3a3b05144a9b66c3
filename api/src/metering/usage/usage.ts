import type { Usage, UsageFilter, UsageGroup } from '@sublet/schemas/http/usage';
import { sql } from 'kysely';
import { type Database, inSnapshot } from '../../platform/database.ts';
import { keptFrom } from '../../platform/kept-from.ts';
import { isAnyOf, isTaskInScope } from '../../platform/queries.ts';
import { presentRange, type Range, resolveRange } from './buckets.ts';
import { matching, Points, slicesOf, sumOf, wholeRange } from './rollup-query.ts';

const GROUPS: Record<UsageGroup, { column: string; table: string; label: string }> = {
  tenant: { column: 'tasks.tenant_id', table: 'tenants', label: 'name' },
  task: { column: 'rollup.task_id', table: 'tasks', label: 'id' },
  tier: { column: 'rollup.tier_id', table: 'tiers', label: 'name' },
  fleet: { column: 'rollup.fleet_id', table: 'fleets', label: 'name' },
  device: { column: 'rollup.device_id', table: 'devices', label: 'name' },
};

/** The names of devices and fleets are the manufacturer's own notes, and may tell of other tenants. */
export type ScopedFilter = UsageFilter & {
  forTenant: boolean;
  /** Only these devices. */
  among?: string[];
};

type Query = ScopedFilter & { limit: number };

interface Cell {
  key: string;
  label: string;
  bucket: number;
  ticks: string;
}

function labelColumn({ forTenant, groupBy }: ScopedFilter): string {
  return forTenant && ['device', 'fleet'].includes(groupBy) ? 'id' : GROUPS[groupBy].label;
}

function conditionsOf({ tenant, task, tier, fleet, device, among }: ScopedFilter) {
  const equal = matching({
    'rollup.task_id': task,
    'rollup.tier_id': tier,
    'rollup.fleet_id': fleet,
    'rollup.device_id': device,
  });
  const ofDevices = among ? isAnyOf('rollup.device_id', among) : sql`true`;
  return sql`${equal} AND ${isTaskInScope(tenant ?? null)} AND ${ofDevices}`;
}

/** The ticks of each group in each bucket, where there are any. */
export function usageCells(filter: ScopedFilter, range: Range, now: Date) {
  const needsDevices = filter.device !== undefined || filter.groupBy === 'device';
  const { column, table } = GROUPS[filter.groupBy];
  return sql<Cell>`
    (SELECT key, coalesce(${sql.ref(`named.${labelColumn(filter)}`)} COLLATE "C", key) AS label, bucket, ticks
    FROM (
      SELECT ${sql.ref(column)} AS key, slice.bucket, ${sumOf('ticks')} AS ticks
      FROM ${slicesOf(needsDevices ? 'usage_by_device' : 'usage_by_fleet', range, now)}
      ${filter.groupBy === 'tenant' ? sql`JOIN tasks ON tasks.id = rollup.task_id` : sql``}
      WHERE ${conditionsOf(filter)}
      GROUP BY 1, 2
    ) AS sums
    LEFT JOIN ${sql.table(table)} AS named ON named.id = key
    WHERE ticks > 0)`;
}

function presentTicks(points: Points) {
  const { total, ...rest } = points.present();
  return { ticks: total, ...rest };
}

async function readGroups(db: Database, query: Query, now: Date): Promise<Usage> {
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

/** Ranks the devices in one pass. Only the largest are then read by bucket. */
async function readLargestDevices(db: Database, query: Query, now: Date): Promise<Usage> {
  const range = resolveRange(query);
  const { isWithin, ticks } = wholeRange(range, now);
  const { rows } = await sql<{ id: string; groups: number }>`
    SELECT device_id AS id, count(*) OVER ()::int AS groups FROM usage_by_device AS rollup
    WHERE ${isWithin} AND ${conditionsOf(query)}
    GROUP BY device_id HAVING ${ticks} > 0
    ORDER BY ${ticks} DESC, device_id LIMIT ${query.limit}`.execute(db);

  const largest = await readGroups(db, { ...query, among: rows.map(({ id }) => id) }, now);
  const groups = (rows[0]?.groups ?? 0) - rows.length;
  if (groups === 0) return largest;

  const { total } = await readGroups(db, { ...query, groupBy: 'tier' }, now);
  const others = new Points(range);
  for (const [bucket, amount] of total.points.entries()) {
    others.add(bucket, BigInt(amount) - BigInt(largest.total.points[bucket] ?? 0));
  }
  return { ...largest, total, others: { groups, ...presentTicks(others) } };
}

export function readUsage(db: Database, query: Query, now: Date): Promise<Usage> {
  if (query.groupBy !== 'device' || query.device !== undefined) return readGroups(db, query, now);
  return inSnapshot(db, async (snapshot) => {
    // The totals by fleet outlast retention, so they are the devices' sum only after its cut.
    const isCut = await keptFrom(snapshot, 'device_usage', query.from);
    return (isCut ? readGroups : readLargestDevices)(snapshot, query, now);
  });
}
