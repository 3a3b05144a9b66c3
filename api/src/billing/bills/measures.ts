import { type ReservationMeter, reservationMeter } from '@sublet/schemas/http/prices';
import { addMonths } from '@sublet/schemas/months';
import { type RawBuilder, sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { type TenantScope, withinScope } from '../../platform/queries.ts';
import { exact } from '../../pricing/rules/exact.ts';
import type { Measure } from '../rules/account.ts';
import { chargeOf } from '../rules/rating.ts';
import { periodOf, reservedIn, reservedUnits, sumReserved } from './reservations.ts';

type Subject = Pick<Measure, 'tenant' | 'month' | 'task' | 'fleet'>;

/** For a rollup's `day`. */
export function dayInMonths(first: string, last: string): RawBuilder<boolean> {
  return sql`day >= ${`${first}-01`}::date AND day < ${`${addMonths(last, 1)}-01`}::date`;
}

export async function readTicks(
  db: Database,
  scope: TenantScope,
  { first, last }: { first: string; last: string },
): Promise<Measure[]> {
  const { rows } = await sql<Subject & { tier: string; ticks: string; preempted: string }>`
    SELECT tenant_id AS tenant, to_char(day, 'YYYY-MM') AS month, task_id AS task,
      fleet_id AS fleet, used.tier_id AS tier,
      sum(ticks[24]) AS ticks, sum(preempted_ticks[24]) AS preempted
    FROM usage_by_fleet AS used JOIN tasks ON tasks.id = task_id
    WHERE ${dayInMonths(first, last)} AND ${withinScope('tenant_id', scope)}
    GROUP BY 1, 2, 3, 4, 5 HAVING sum(ticks[24]) > 0`.execute(db);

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
): Promise<Measure[]> {
  const meters = reservationMeter.options;
  const { rows } = await sql<Subject & Record<ReservationMeter, string>>`
    SELECT tenant_id AS tenant, period AS month, task_id AS task, fleet_id AS fleet,
      ${sql.join(meters.map((meter) => sql`${sumReserved(meter)} AS ${sql.ref(meter)}`))}
    FROM ${reservedIn(months.map(periodOf), scope, until)} JOIN devices ON devices.id = device_id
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
) {
  const [first] = months;
  const last = months.at(-1);
  if (first === undefined || last === undefined) return [];
  const ticks = await readTicks(db, scope, { first, last });
  return [...ticks, ...(await readReservations(db, scope, months, until))];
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
