import { DAY_MS } from '@sublet/schemas/durations';
import { type RawBuilder, sql } from 'kysely';
import { resolveRange } from '../../metering/usage/buckets.ts';
import { matching, slicesOf, sumOf } from '../../metering/usage/rollup-query.ts';

// Subqueries over the last 7 days, from which bills and batteries are estimated.

function lastWeekOf(rollup: string, now: Date): RawBuilder<unknown> {
  const from = new Date(now.getTime() - 7 * DAY_MS);
  return slicesOf(rollup, resolveRange({ from, to: now, interval: 'year', timeZone: 'UTC' }), now);
}

/** Rows of device_id, elapsed_ms, sleep_ms and wake_cycles, for devices that reported any time. */
export function recentActivity(now: Date, of: { device_id?: string; fleet_id?: string } = {}) {
  return sql`(
    SELECT device_id, ${sumOf('elapsed_ms')}::float8 AS elapsed_ms,
      least(${sumOf('sleep_ms')}, ${sumOf('elapsed_ms')})::float8 AS sleep_ms,
      ${sumOf('wake_cycles')}::float8 AS wake_cycles
    FROM ${lastWeekOf('activity_by_device', now)} WHERE ${matching(of)}
    GROUP BY device_id HAVING ${sumOf('elapsed_ms')} > 0
  )`;
}

/** Rows of fleet_id, task_id and ticks. */
export function recentTicks(now: Date) {
  return sql`(
    SELECT fleet_id, task_id, ${sumOf('ticks')}::float8 AS ticks
    FROM ${lastWeekOf('usage_by_fleet', now)} GROUP BY fleet_id, task_id
  )`;
}
