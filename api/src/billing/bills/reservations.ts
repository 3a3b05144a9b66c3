import type { ReservationMeter } from '@sublet/schemas/http/prices';
import { endOfMonth, startOfMonth } from '@sublet/schemas/months';
import { type RawBuilder, sql } from 'kysely';
import { isTaskInScope, type TenantScope, withinScope } from '../../platform/queries.ts';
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

/** Each stretch of a period for which a task kept one size. Nothing after `until` counts. */
function sizesIn(periods: Period[], scope: TenantScope, until: Date): RawBuilder<unknown> {
  // `least` and `greatest` skip nulls, which here stand for "no limit".
  return sql`(
    SELECT period.name AS period, tenant_id, task_id, stack_bytes, memory_bytes, code_bytes,
      secret_bytes, stretch.*
    FROM (
      SELECT task_id, tenant_id, revision.stack_bytes, revision.memory_bytes, revision.code_bytes,
        revision.secret_bytes,
        CASE WHEN lag(since) OVER in_order IS NOT NULL THEN since END AS since,
        lead(since) OVER in_order AS until
      FROM task_revisions AS revision JOIN tasks ON tasks.id = task_id
      WHERE ${withinScope('tenant_id', scope)}
      WINDOW in_order AS (PARTITION BY task_id ORDER BY revision.id)
    ) AS size
    CROSS JOIN unnest(
      ${periods.map(({ name }) => name)}::text[],
      ${periods.map(({ from }) => from)}::timestamptz[],
      ${periods.map(({ to }) => to)}::timestamptz[]
    ) AS period (name, since, until)
    CROSS JOIN LATERAL (
      SELECT greatest(size.since, period.since) AS since,
        least(size.until, period.until, ${until}::timestamptz) AS until
    ) AS stretch
    WHERE stretch.since < stretch.until
  )`;
}

/** The waits for a program that reach into the periods, each cut to its placement. */
function waitsIn(periods: Period[], scope: TenantScope): RawBuilder<unknown> {
  return sql`
    SELECT task_id, device_id, greatest(placements.since, wait.since) AS since,
      least(placements.until, wait.until) AS until
    FROM program_waits AS wait JOIN placements ON placements.id = placement_id
    WHERE ${isTaskInScope(scope)} AND ${waitOverlaps(periods.at(0)?.from, periods.at(-1)?.to)}`;
}

export function waitOverlaps(from: Date | undefined, to: Date | undefined): RawBuilder<boolean> {
  return sql`wait.since < ${to} AND (wait.until IS NULL OR wait.until > ${from})`;
}

const overlaps = sql`greatest(placed.since, size.since) < least(placed.until, size.until)`;
const overlapMs = sql`
  unix_ms(least(placed.until, size.until)) - unix_ms(greatest(placed.since, size.since))`;

// A wait takes its placement's bytes away again, so only sums of these have a meaning.
const signedSizes = sql`
  sign * size.stack_bytes AS stack_bytes, sign * size.memory_bytes AS memory_bytes,
  sign * size.code_bytes AS code_bytes, sign * size.secret_bytes AS secret_bytes,
  greatest(sign, 0) AS placements`;

/**
 * Every stretch in which a placement lasted, in one period, at one size: `reserved` has its
 * period, tenant, task, device, sizes and length. The periods are in order.
 */
export function reservedIn(periods: Period[], scope: TenantScope, until: Date) {
  // The scope is in each branch, since the planner cannot push a join into this union.
  return sql`(
    SELECT period, tenant_id, task_id, device_id, ${signedSizes}, ${overlapMs} AS ms
    FROM (
      SELECT task_id, device_id, since, until, 1 AS sign FROM placements WHERE ${isTaskInScope(scope)}
      UNION ALL
      SELECT *, -1 FROM (${waitsIn(periods, scope)}) AS waits
    ) AS placed
    JOIN ${sizesIn(periods, scope, until)} AS size USING (task_id)
    WHERE ${overlaps}
  ) AS reserved`;
}

/**
 * The same by fleet instead of device, from `placement_steps`. A task's own placements are read
 * only for a stretch that begins or ends among the steps of one row, as when it was resized.
 */
export function reservedByFleetIn(periods: Period[], scope: TenantScope, until: Date) {
  return sql`(
    WITH sizes AS MATERIALIZED (
      SELECT *, EXISTS (
        SELECT FROM placement_steps WHERE task_id = size.task_id AND (
          first_at < since AND since < last_at OR first_at < until AND until < last_at)
      ) AS cuts_steps
      FROM ${sizesIn(periods, scope, until)} AS size
    ),
    lengths AS (
      SELECT size.*, fleet_id, 1 AS sign, placements::numeric * unix_ms(until)
        - CASE WHEN last_at <= since THEN placements::numeric * unix_ms(since) ELSE unix_ms END AS ms
      FROM sizes AS size JOIN placement_steps USING (task_id)
      WHERE NOT cuts_steps AND first_at < until
      UNION ALL
      SELECT size.*, fleet_id, 1, ms FROM sizes AS size, LATERAL (
        SELECT fleet_id, sum(${overlapMs}) AS ms
        FROM placements AS placed JOIN devices ON devices.id = device_id
        WHERE task_id = size.task_id AND ${overlaps} GROUP BY fleet_id
      ) AS counted
      WHERE cuts_steps
      UNION ALL
      SELECT size.*, fleet_id, -1, ${overlapMs}
      FROM (${waitsIn(periods, scope)}) AS placed
      JOIN sizes AS size USING (task_id) JOIN devices ON devices.id = device_id
      WHERE ${overlaps}
    )
    SELECT period, tenant_id, task_id, fleet_id, ${signedSizes}, ms FROM lengths AS size
  ) AS reserved`;
}

/** Size times milliseconds, summed over those stretches. */
export function sumReserved(meter: ReservationMeter): RawBuilder<string> {
  return sql`sum(ms::numeric * ${sql.ref(SIZES[meter].column)})`;
}

/** That sum in the meter's unit. A month is as long as it really is. */
export function reservedUnits(meter: ReservationMeter, sizeMs: string, month: string): Exact {
  const monthMs = endOfMonth(month).getTime() - startOfMonth(month).getTime();
  return exact(BigInt(sizeMs)).div(SIZES[meter].perUnit * BigInt(monthMs));
}

export function periodOf(month: string): Period {
  return { name: month, from: startOfMonth(month), to: endOfMonth(month) };
}
