import { HOUR_MS } from '@sublet/schemas/durations';
import { sql } from 'kysely';
import { type Database, inSnapshot } from '../../platform/database.ts';
import type { TimeSeriesTable } from '../../platform/timescale.ts';
import { SLICE_SLACK_MS } from '../rules/limits.ts';

/** The tables of a rollup are described in the migration that makes them. */
export interface Rollup {
  name: string;
  /** What a row is about, besides its day and device. */
  keys: string[];
  fleetAmounts: string[];
  deviceAmounts: string[];
  /** What only the journal says of a row, with the SQL types. */
  origin: Record<string, string>;
}

export const USAGE: Rollup = {
  name: 'usage',
  keys: ['task_id', 'tier_id', 'fleet_id'],
  fleetAmounts: ['ticks', 'preempted_ticks'],
  deviceAmounts: ['ticks'],
  origin: { epoch: 'text', seq: 'bigint' },
};

export const ACTIVITY: Rollup = {
  name: 'activity',
  keys: ['fleet_id'],
  fleetAmounts: ['elapsed_ms', 'sleep_ms', 'wake_cycles'],
  deviceAmounts: ['elapsed_ms', 'sleep_ms', 'wake_cycles'],
  origin: {},
};

export const timeSeriesTables: TimeSeriesTable[] = [USAGE, ACTIVITY].map(({ name }) => ({
  table: `${name}_folded`,
  segmentBy: 'device_id',
}));

/** Adds the rows of a preceding `hourly` query to a table of days. Every name here is ours. */
export function addHoursToDays(table: string, keys: string[], amounts: string[]) {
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

/** Overlapping epochs or accepted holds can give a device more ticks than an hour has. */
async function noteOverfullHours(db: Database): Promise<void> {
  const today = sql`${new Date().toISOString().slice(0, 10)}::date`;
  // Nearly all rows are today's. Naming the day spares each of them a search among the chunks.
  const parts = [
    { day: today, isWanted: sql`utc_day(hour) = ${today}` },
    { day: sql`utc_day(hour)`, isWanted: sql`utc_day(hour) <> ${today}` },
  ];
  for (const { day, isWanted } of parts) {
    await sql`
      INSERT INTO overfull_hours (hour, device_id)
      SELECT hour, device_id FROM (
        SELECT hour, device_id, date_part('hour', hour AT TIME ZONE 'UTC')::int AS hours_before,
          sum(ticks) AS new_ticks
        FROM usage_journal WHERE ${isWanted} GROUP BY hour, device_id
      ) AS journal
      WHERE ${HOUR_MS + SLICE_SLACK_MS} < new_ticks + (
        SELECT coalesce(sum(ticks[hours_before + 1] - coalesce(ticks[hours_before], 0)), 0)
        FROM usage_folded WHERE device_id = journal.device_id AND day = ${day}
      )
      ON CONFLICT DO NOTHING`.execute(db);
  }
}

/**
 * Moves the journals into the tables by device, and by a trigger into the table by epoch.
 * Readers see each row either in its journal or folded, never in both.
 */
export function foldJournals(db: Database): Promise<void> {
  // The check and the move must see the same rows, in a snapshot that begins after the lock.
  return inSnapshot(db, async (trx) => {
    await sql`LOCK TABLE overfull_hours IN EXCLUSIVE MODE`.execute(trx);
    await noteOverfullHours(trx);
    for (const { name, keys, deviceAmounts } of [USAGE, ACTIVITY]) {
      // In this order a task's rows share pages, and bills read by task.
      await sql`
        WITH hourly AS (DELETE FROM ${sql.table(`${name}_journal`)} RETURNING *)
        ${addHoursToDays(`${name}_folded`, [...keys, 'device_id'], deviceAmounts)}`.execute(trx);
    }
  });
}
