import { sql } from 'kysely';
import { type Database, inSnapshot } from '../../platform/database.ts';
import type { TimeSeriesTable } from '../../platform/timescale.ts';
import { activityByHour, usageByHour } from '../rules/hourly-totals.ts';
import { HOUR_MS, SLICE_SLACK_MS } from '../rules/limits.ts';
import type { OpenLedger } from './open-ledgers.ts';
import { given } from './rows.ts';

/** Devices back from a long absence make a row for each hour of it, so rows go out in parts. */
const ROWS_PER_STATEMENT = 10_000;

type HourlyRow = Record<string, string | number>;

/** The tables of a rollup are described in the migration that makes them. */
interface Rollup {
  name: string;
  /** What a row is about, besides its day and device. */
  keys: string[];
  fleetAmounts: string[];
  deviceAmounts: string[];
}

const USAGE: Rollup = {
  name: 'usage',
  keys: ['fleet_id', 'task_id', 'tier_id'],
  fleetAmounts: ['ticks', 'preempted_ticks'],
  deviceAmounts: ['ticks'],
};

const ACTIVITY: Rollup = {
  name: 'activity',
  keys: ['fleet_id'],
  fleetAmounts: ['elapsed_ms', 'sleep_ms', 'wake_cycles'],
  deviceAmounts: ['elapsed_ms', 'sleep_ms', 'wake_cycles'],
};

export const timeSeriesTables: TimeSeriesTable[] = [USAGE, ACTIVITY].map(({ name }) => ({
  table: `${name}_folded`,
  segmentBy: 'device_id',
}));

/** Adds the rows of a preceding `hourly` query to a table of days. Every name here is ours. */
function addHoursToDays(table: string, keys: string[], amounts: string[]) {
  const each = (write: (amount: string) => string) => amounts.map(write).join();
  const key = keys.join();
  return sql.raw(`
    INSERT INTO ${table} AS stored (day, ${key}, ${amounts.join()})
    SELECT utc_day(hour) AS day, ${key}, ${each((a) => `sum_totals(running_totals(hour, ${a}))`)}
    FROM (
      SELECT hour, ${key}, ${each((a) => `sum(${a})::bigint AS ${a}`)}
      FROM hourly GROUP BY hour, ${key}
    ) AS hours
    GROUP BY day, ${key} ORDER BY day, ${key}
    ON CONFLICT (day, ${key}) DO UPDATE
    SET ${each((a) => `${a} = add_totals(stored.${a}, excluded.${a})`)}`);
}

async function append(db: Database, rollup: Rollup, rows: HourlyRow[]) {
  const { name, keys, fleetAmounts, deviceAmounts } = rollup;
  const types = Object.fromEntries<string>([
    ...['device_id', ...keys].map((key) => [key, 'text COLLATE "C"'] as const),
    ...['hour_ms', ...fleetAmounts].map((amount) => [amount, 'bigint'] as const),
  ]);
  const journalColumns = sql.raw(['hour', 'device_id', ...keys, ...deviceAmounts].join());

  await sql`
    WITH hourly AS (SELECT to_timestamp(hour_ms / 1000) AS hour, * FROM ${given(rows, types)}),
    journalled AS (
      INSERT INTO ${sql.table(`${name}_journal`)} (${journalColumns})
      SELECT ${journalColumns} FROM hourly
    )
    ${addHoursToDays(`${name}_by_fleet`, keys, fleetAmounts)}`.execute(db);
}

function usageRows({ deviceId, fleetId, ledger }: OpenLedger) {
  return usageByHour(ledger.usage).map((hour) => ({
    hour_ms: hour.hourMs,
    device_id: deviceId,
    fleet_id: fleetId,
    task_id: hour.task,
    tier_id: hour.tier,
    ticks: hour.ticks,
    preempted_ticks: hour.preemptedTicks,
  }));
}

function activityRows({ deviceId, fleetId, ledger }: OpenLedger) {
  return activityByHour(ledger.activity).map((hour) => ({
    hour_ms: hour.hourMs,
    device_id: deviceId,
    fleet_id: fleetId,
    elapsed_ms: hour.elapsedMs,
    sleep_ms: hour.sleepMs,
    wake_cycles: hour.wakeCycles,
  }));
}

function* inParts(open: OpenLedger[], rowsOf: (device: OpenLedger) => HourlyRow[]) {
  let part: HourlyRow[] = [];
  for (const device of open) {
    for (const row of rowsOf(device)) {
      part.push(row);
      if (part.length < ROWS_PER_STATEMENT) continue;
      yield part;
      part = [];
    }
  }
  if (part.length > 0) yield part;
}

export async function addToRollups(db: Database, open: OpenLedger[]): Promise<void> {
  // All writers need the same few rows by fleet. Taking turns keeps them from deadlocking.
  await sql`SELECT pg_advisory_xact_lock(hashtext('sublet:rollups'))`.execute(db);
  for (const rows of inParts(open, usageRows)) await append(db, USAGE, rows);
  for (const rows of inParts(open, activityRows)) await append(db, ACTIVITY, rows);
}

/** Overlapping epochs or accepted holds can give a device more ticks than an hour has. */
async function noteOverfullHours(db: Database): Promise<void> {
  await sql`
    INSERT INTO overfull_hours (hour, device_id)
    SELECT hour, device_id FROM (
      SELECT hour, device_id, date_part('hour', hour AT TIME ZONE 'UTC')::int AS hours_before,
        sum(ticks) AS new_ticks
      FROM usage_journal GROUP BY hour, device_id
    ) AS journal
    WHERE ${HOUR_MS + SLICE_SLACK_MS} < new_ticks + (
      SELECT coalesce(sum(ticks[hours_before + 1] - coalesce(ticks[hours_before], 0)), 0)
      FROM usage_folded WHERE device_id = journal.device_id AND day = utc_day(hour)
    )
    ON CONFLICT DO NOTHING`.execute(db);
}

/** Moves the journals into the tables by device. Readers see each row in exactly one of the two. */
export function foldJournals(db: Database): Promise<void> {
  // The check and the move must see the same rows, in a snapshot that begins after the lock.
  return inSnapshot(db, async (trx) => {
    await sql`LOCK TABLE overfull_hours IN EXCLUSIVE MODE`.execute(trx);
    await noteOverfullHours(trx);
    for (const { name, keys, deviceAmounts } of [USAGE, ACTIVITY]) {
      await sql`
        WITH hourly AS (DELETE FROM ${sql.table(`${name}_journal`)} RETURNING *)
        ${addHoursToDays(`${name}_folded`, ['device_id', ...keys], deviceAmounts)}`.execute(trx);
    }
  });
}
