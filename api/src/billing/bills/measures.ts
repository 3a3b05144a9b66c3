import { type ReservationMeter, reservationMeter } from '@sublet/schemas/http/prices';
import { addMonths } from '@sublet/schemas/months';
import { type RawBuilder, sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { isTaskInScope, type TenantScope } from '../../platform/queries.ts';
import { exact } from '../../pricing/rules/exact.ts';
import type { Measure } from '../rules/account.ts';
import { chargeOf } from '../rules/rating.ts';
import { periodOf, reservedByFleetIn, reservedUnits, sumReserved } from './reservations.ts';

type Subject = Pick<Measure, 'tenant' | 'month' | 'task' | 'fleet'>;

/** What measures are kept apart by. The others are summed and left empty, which saves much pricing. */
export type Detail = readonly ('task' | 'fleet')[];
const FULL_DETAIL: Detail = ['task', 'fleet'];

function columnsOf(detail: Detail): RawBuilder<unknown> {
  const columns = FULL_DETAIL.map(
    (name) =>
      sql`${detail.includes(name) ? sql.ref(`${name}_id`) : sql`''::text`} AS ${sql.ref(name)}`,
  );
  return sql.join(columns);
}

/** For a rollup's `day`. */
export function dayInMonths(first: string, last: string): RawBuilder<boolean> {
  return sql`day >= ${`${first}-01`}::date AND day < ${`${addMonths(last, 1)}-01`}::date`;
}

export async function readTicks(
  db: Database,
  scope: TenantScope,
  { first, last }: { first: string; last: string },
  detail = FULL_DETAIL,
): Promise<Measure[]> {
  const { rows } = await sql<Subject & { tier: string; ticks: string; preempted: string }>`
    SELECT tenant_id AS tenant, to_char(start, 'YYYY-MM') AS month, ${columnsOf(detail)},
      used.tier_id AS tier, sum(ticks) AS ticks, sum(preempted) AS preempted
    FROM (
      SELECT date_trunc('month', day::timestamp) AS start, task_id, fleet_id, tier_id,
        sum(ticks[24]) AS ticks, sum(preempted_ticks[24]) AS preempted
      FROM usage_by_fleet WHERE ${dayInMonths(first, last)} AND ${isTaskInScope(scope)}
      GROUP BY 1, 2, 3, 4
    ) AS used JOIN tasks ON tasks.id = task_id
    WHERE ticks > 0 GROUP BY 1, 2, 3, 4, 5`.execute(db);

  return rows.map(({ tier, ticks, preempted, ...subject }) => ({
    ...subject,
    charge: chargeOf(tier),
    quantity: exact(BigInt(ticks)),
    preemptedTicks: BigInt(preempted),
  }));
}

export async function readReservations(
  db: Database,
  scope: TenantScope,
  months: string[],
  until: Date,
  detail = FULL_DETAIL,
): Promise<Measure[]> {
  const meters = reservationMeter.options;
  const { rows } = await sql<Subject & Record<ReservationMeter, string>>`
    SELECT tenant_id AS tenant, period AS month, ${columnsOf(detail)},
      ${sql.join(meters.map((meter) => sql`${sumReserved(meter)} AS ${sql.ref(meter)}`))}
    FROM ${reservedByFleetIn(months.map(periodOf), scope, until)}
    GROUP BY 1, 2, 3, 4`.execute(db);

  return rows.flatMap(({ tenant, month, task, fleet, ...sums }) =>
    meters
      .filter((meter) => sums[meter] !== '0')
      .map((meter) => ({
        tenant,
        month,
        task,
        fleet,
        charge: meter,
        quantity: reservedUnits(meter, sums[meter], month),
        preemptedTicks: 0n,
      })),
  );
}

/** All that was used or reserved in some consecutive months. Reservations count up to `until`. */
export async function readMeasures(
  db: Database,
  scope: TenantScope,
  months: string[],
  until: Date,
  detail = FULL_DETAIL,
) {
  const [first] = months;
  const last = months.at(-1);
  if (first === undefined || last === undefined) return [];
  const ticks = await readTicks(db, scope, { first, last }, detail);
  return [...ticks, ...(await readReservations(db, scope, months, until, detail))];
}

export function byTenant<Row extends { tenant: string }>(rows: readonly Row[]): Map<string, Row[]> {
  const grouped = new Map<string, Row[]>();
  for (const row of rows) {
    const own = grouped.get(row.tenant);
    if (own) own.push(row);
    else grouped.set(row.tenant, [row]);
  }
  return grouped;
}
