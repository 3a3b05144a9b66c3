import { DAY_MS } from '@sublet/schemas/durations';
import { endOfMonth, monthOf } from '@sublet/schemas/months';
import { sql } from 'kysely';
import { countOpenPlacements, firstPlacedAt } from '../../fleet/placements/steps.ts';
import { resolveRange } from '../../metering/usage/buckets.ts';
import { slicesOf, sumOf } from '../../metering/usage/rollup-query.ts';
import type { Database } from '../../platform/database.ts';
import { type TenantScope, withinScope } from '../../platform/queries.ts';
import type { Measure } from '../rules/account.ts';
import { ticksToCome } from '../rules/pace.ts';
import { chargeOf } from '../rules/rating.ts';
import { readMeasures } from './measures.ts';

/** A whole week, so that weekdays and weekends weigh as they will. */
const LOOK_BACK_MS = 7 * DAY_MS;

interface Recent extends Pick<Measure, 'tenant' | 'task' | 'fleet'> {
  tier: string;
  ticks: string;
  placedAt: Date;
}

/** The running month as it will end, if placements stay and tasks keep their recent pace. Only sums by charge have a meaning. */
export async function readForecast(
  db: Database,
  scope: TenantScope,
  now: Date,
): Promise<Measure[]> {
  const month = monthOf(now);
  const from = new Date(now.getTime() - LOOK_BACK_MS);
  const week = resolveRange({ from, to: now, interval: 'year', timeZone: 'UTC' });

  const { rows } = await sql<Recent>`
    WITH running AS MATERIALIZED (
      SELECT id, tenant_id, tier_id, ${firstPlacedAt('tasks.id')} AS first_placed_at FROM tasks
      WHERE ${withinScope('tenant_id', scope)} AND ${countOpenPlacements('tasks.id')} > 0
    )
    SELECT tenant_id AS tenant, running.id AS task, fleet_id AS fleet, running.tier_id AS tier,
      first_placed_at AS "placedAt", ${sumOf('ticks')} AS ticks
    FROM ${slicesOf('usage_by_fleet', week, now)} JOIN running ON running.id = rollup.task_id
    GROUP BY 1, 2, 3, 4, 5`.execute(db);

  const toCome = rows.map(({ tier, ticks, placedAt, ...subject }) => ({
    ...subject,
    month,
    charge: chargeOf(tier),
    quantity: ticksToCome(BigInt(ticks), Math.max(week.fromMs, placedAt.getTime()), now),
    preemptedTicks: 0n,
  }));
  return [...(await readMeasures(db, scope, [month], endOfMonth(month), [])), ...toCome];
}
