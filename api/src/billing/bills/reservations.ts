import type { ReservationMeter } from '@sublet/schemas/http/prices';
import { endOfMonth, startOfMonth } from '@sublet/schemas/months';
import { type RawBuilder, sql } from 'kysely';
import { type TenantScope, withinScope } from '../../platform/queries.ts';
import { type Exact, exact } from '../../pricing/rules/exact.ts';

export interface Period {
  name: string;
  from: Date;
  to: Date;
}

/** A meter's column in `reservedIn`, and how much of it is reserved for a month to make a unit. */
const SIZES: Record<ReservationMeter, { column: string; perUnit: bigint }> = {
  stack: { column: 'stack_bytes', perUnit: 1024n },
  memory: { column: 'memory_bytes', perUnit: 1024n },
  code: { column: 'code_bytes', perUnit: 1024n },
  secrets: { column: 'secret_bytes', perUnit: 1024n },
  placement: { column: 'placements', perUnit: 1n },
};

/** Each placement, and each wait for its program, which takes its bytes away again. */
function placedAndWaiting(scope: TenantScope): RawBuilder<unknown> {
  // In each branch, since the planner cannot push a join into this union.
  const inScope = sql`task_id IN (SELECT id FROM tasks WHERE ${withinScope('tenant_id', scope)})`;
  return sql`(
    SELECT task_id, device_id, since, until, 1 AS sign FROM placements WHERE ${inScope}
    UNION ALL
    SELECT task_id, device_id, greatest(placements.since, wait.since),
      least(placements.until, wait.until), -1
    FROM program_waits AS wait JOIN placements ON placements.id = placement_id WHERE ${inScope}
  ) AS placed`;
}

/**
 * Every stretch in which a placement lasted, in one period, at one size: `reserved` has its
 * period, tenant, task, device, sizes and length. Nothing after `until` counts. Only sums of it
 * have a meaning, since a wait is a stretch with negative sizes.
 */
export function reservedIn(
  periods: Period[],
  scope: TenantScope,
  until: Date,
): RawBuilder<unknown> {
  // `least` and `greatest` skip nulls, which here stand for "no limit".
  return sql`(
    SELECT period.name AS period, tenant_id, placed.task_id, device_id,
      sign * size.stack_bytes AS stack_bytes, sign * size.memory_bytes AS memory_bytes,
      sign * size.code_bytes AS code_bytes, greatest(sign, 0) AS placements,
      -- A task cannot store secrets yet.
      0 AS secret_bytes,
      (extract(epoch FROM stretch.until - stretch.since) * 1000)::bigint AS ms
    FROM ${placedAndWaiting(scope)}
    JOIN (
      SELECT task_id, tenant_id, revision.stack_bytes, revision.memory_bytes, revision.code_bytes,
        CASE WHEN lag(since) OVER in_order IS NOT NULL THEN since END AS since,
        lead(since) OVER in_order AS until
      FROM task_revisions AS revision JOIN tasks ON tasks.id = task_id
      WHERE ${withinScope('tenant_id', scope)}
      WINDOW in_order AS (PARTITION BY task_id ORDER BY revision.id)
    ) AS size USING (task_id)
    CROSS JOIN unnest(
      ${periods.map(({ name }) => name)}::text[],
      ${periods.map(({ from }) => from)}::timestamptz[],
      ${periods.map(({ to }) => to)}::timestamptz[]
    ) AS period (name, since, until)
    CROSS JOIN LATERAL (
      SELECT greatest(placed.since, size.since, period.since) AS since,
        least(placed.until, size.until, period.until, ${until}::timestamptz) AS until
    ) AS stretch
    WHERE stretch.since < stretch.until
  ) AS reserved`;
}

/** Size times milliseconds, summed over those stretches. */
export function sumReserved(meter: ReservationMeter): RawBuilder<string> {
  return sql`sum(ms * ${sql.ref(SIZES[meter].column)})`;
}

/** That sum in the meter's unit. A month is as long as it really is. */
export function reservedUnits(meter: ReservationMeter, sizeMs: string, month: string): Exact {
  const monthMs = endOfMonth(month).getTime() - startOfMonth(month).getTime();
  return exact(BigInt(sizeMs)).div(SIZES[meter].perUnit * BigInt(monthMs));
}

export function periodOf(month: string): Period {
  return { name: month, from: startOfMonth(month), to: endOfMonth(month) };
}
