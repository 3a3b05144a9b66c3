import { isoDay } from '@sublet/api/metering/usage/buckets';
import type { Database } from '@sublet/api/platform/database';
import { DAY_MS, HOUR_MS } from '@sublet/schemas/durations';
import { sql } from 'kysely';
import { progress } from '../measure.ts';
import { HISTORY_DAYS, OPENED_EVERY } from './shape.ts';

/** No request reads the older activity of more than one device, and it would double the disk. */
const DAYS_OF_ALL_ACTIVITY = 8;

/** A day's 24 running totals, for an amount that came in each of its first `hours`. */
function totals(hourly: string, hours: number) {
  const each = Array.from({ length: 24 }, (_, n) => `${hourly} * ${Math.min(n + 1, hours)}`);
  return sql.raw(`ARRAY[${each.join()}]::bigint[]`);
}

/** A day's rows are made by its first few folds, each of which sorts those of the devices that it has. */
function foldOf(deviceColumn: string) {
  return sql`hashtext(${sql.ref(deviceColumn)}) & 3`;
}

async function addDay(db: Database, daysAgo: number, nowMs: number): Promise<void> {
  const day = sql`${isoDay(nowMs - daysAgo * DAY_MS)}::date`;
  const hours = daysAgo === 0 ? Math.floor((nowMs % DAY_MS) / HOUR_MS) : 24;
  const ticks = totals(`(rate * ${7 + (daysAgo % 7)})`, hours);
  await sql`
    INSERT INTO usage_folded (day, device_id, fleet_id, task_id, tier_id, ticks)
    SELECT ${day}, device_id, fleet_id, task_id, tier_id, ${ticks} FROM bench_rates`.execute(db);
  await sql`
    INSERT INTO usage_by_fleet (day, fleet_id, task_id, tier_id, ticks, preempted_ticks)
    SELECT ${day}, fleet_id, task_id, tier_id, ${ticks}, ${totals('(rate / 10)', hours)}
    FROM bench_fleet_rates`.execute(db);

  const activity = sql.join([HOUR_MS, HOUR_MS / 3, 60].map((one) => totals(`n * ${one}`, hours)));
  const every = daysAgo < DAYS_OF_ALL_ACTIVITY ? 1 : OPENED_EVERY;
  await sql`
    INSERT INTO activity_folded (day, device_id, fleet_id, elapsed_ms, sleep_ms, wake_cycles)
    SELECT ${day}, id, fleet_id, ${activity} FROM devices, (SELECT 1 AS n) AS one
    WHERE right(id, 6)::int % ${every} = 0 ORDER BY ${foldOf('id')}, fleet_id, id`.execute(db);
  await sql`
    INSERT INTO activity_by_fleet (day, fleet_id, elapsed_ms, sleep_ms, wake_cycles)
    SELECT ${day}, fleet_id, ${activity}
    FROM (SELECT fleet_id, count(*) AS n FROM devices GROUP BY 1) AS sizes`.execute(db);
}

/** Building an index once is several times faster than adding each row to it. */
async function withoutIndexes(db: Database, table: string, load: () => Promise<void>) {
  const { rows } = await sql<{ drop: string; create: string }>`
    SELECT
      CASE WHEN conname IS NULL THEN 'DROP INDEX ' || indexrelid::regclass
        ELSE format('ALTER TABLE %s DROP CONSTRAINT %I', indrelid::regclass, conname) END AS drop,
      CASE WHEN conname IS NULL THEN pg_get_indexdef(indexrelid)
        ELSE format('ALTER TABLE %s ADD %s', indrelid::regclass, pg_get_constraintdef(rule.oid))
      END AS create
    FROM pg_index LEFT JOIN pg_constraint AS rule ON conindid = indexrelid
    WHERE indrelid = ${table}::regclass`.execute(db);
  for (const { drop } of rows) await sql.raw(drop).execute(db);
  await load();
  progress(`Indexing ${table}`);
  for (const { create } of rows) await sql.raw(create).execute(db);
}

/** Usage of every placement in every hour, as folding would have left it. */
export async function addHistory(db: Database, nowMs: number): Promise<void> {
  await sql`
    CREATE TABLE bench_rates AS
    SELECT device_id, fleet_id, task_id, tier_id, 1000 + placements.id * 7919 % 20011 AS rate
    FROM placements JOIN tasks ON tasks.id = task_id JOIN devices ON devices.id = device_id
    ORDER BY ${foldOf('device_id')}, fleet_id, task_id, device_id;
    CREATE TABLE bench_fleet_rates AS
    SELECT fleet_id, task_id, tier_id, sum(rate)::bigint AS rate FROM bench_rates GROUP BY 1, 2, 3
  `.execute(db);

  await withoutIndexes(db, 'usage_folded', async () => {
    const daysLeft = Array.from({ length: HISTORY_DAYS + 1 }, (_, daysAgo) => daysAgo);
    async function work(): Promise<void> {
      for (let daysAgo = daysLeft.pop(); daysAgo !== undefined; daysAgo = daysLeft.pop()) {
        if (daysAgo % 15 === 0) progress(`Writing usage: ${daysAgo} days to go`);
        await addDay(db, daysAgo, nowMs);
      }
    }
    await Promise.all([work(), work()]);
  });
  await sql`DROP TABLE bench_rates, bench_fleet_rates`.execute(db);
}
