import { endOfMonth, monthOf } from '@sublet/schemas/months';
import { sql } from 'kysely';
import { DAY_MS } from '../../metering/rules/limits.ts';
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
  firstPlacedAt: Date;
}

/** The running month as it will end, if placements stay and tasks keep their recent pace. */
export async function readForecast(
  db: Database,
  scope: TenantScope,
  now: Date,
): Promise<Measure[]> {
  const month = monthOf(now);
  const from = new Date(now.getTime() - LOOK_BACK_MS);
  const week = resolveRange({ from, to: now, interval: 'year', timeZone: 'UTC' });

  const { rows } = await sql<Recent>`
    WITH running AS (
      SELECT tasks.id, tenant_id, tier_id, min(since) AS first_placed_at
      FROM tasks JOIN placements ON task_id = tasks.id
      WHERE ${withinScope('tenant_id', scope)}
      GROUP BY tasks.id HAVING bool_or(until IS NULL)
    )
    SELECT tenant_id AS tenant, running.id AS task, fleet_id AS fleet, running.tier_id AS tier,
      first_placed_at AS "firstPlacedAt", ${sumOf('ticks')} AS ticks
    FROM ${slicesOf('usage_by_fleet', week, now)} JOIN running ON running.id = rollup.task_id
    GROUP BY 1, 2, 3, 4, 5`.execute(db);

  const toCome = rows.map(({ tier, ticks, firstPlacedAt, ...subject }) => ({
    ...subject,
    month,
    charge: chargeOf(tier),
    quantity: ticksToCome(BigInt(ticks), Math.max(week.fromMs, firstPlacedAt.getTime()), now),
    preemptedTicks: 0n,
  }));
  return [...(await readMeasures(db, scope, [month], endOfMonth(month))), ...toCome];
}
