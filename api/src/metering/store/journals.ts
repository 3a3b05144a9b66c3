import { HOUR_MS } from '@sublet/schemas/durations';
import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import type { Activity } from '../rules/counting.ts';
import type { CountedUsage } from '../rules/epoch.ts';
import { activityByHour, groupByEpoch, usageByHour } from '../rules/hourly-totals.ts';
import { Columns } from './columns.ts';
import type { OpenLedger } from './open-ledgers.ts';
import { ACTIVITY, addHoursToDays, type Rollup, USAGE } from './rollups.ts';

/** Devices back from a long absence make a row for each hour of it, so rows go out in parts. */
const ROWS_PER_STATEMENT = 10_000;

function hourlyColumns({ keys, fleetAmounts, origin }: Rollup): Columns<string> {
  const texts = ['device_id', ...keys].map((key) => [key, 'text COLLATE "C"'] as const);
  const amounts = fleetAmounts.map((amount) => [amount, 'bigint'] as const);
  const typed = Object.fromEntries<string>([...texts, ...amounts]);
  return new Columns<string>({ hour_number: 'bigint', ...typed, ...origin });
}

/** Gives the rows' sums by hour and fleet as JSON text, which keeps large numbers exact. */
async function append(db: Database, rollup: Rollup, rows: Columns<string>) {
  if (rows.rowCount === 0) return undefined;
  const { name, keys, fleetAmounts, deviceAmounts, origin } = rollup;
  const names = ['hour', 'device_id', ...keys, ...deviceAmounts, ...Object.keys(origin)];
  const journalColumns = sql.raw(names.join());
  const key = sql.raw(['hour', ...keys].join());
  const sums = sql.raw(fleetAmounts.map((amount) => `sum(${amount}) AS ${amount}`).join());

  const result = await sql<{ sums: string }>`
    WITH hourly AS (SELECT to_timestamp(hour_number * 3600) AS hour, * FROM ${rows.take()}),
    journalled AS (
      INSERT INTO ${sql.table(`${name}_journal`)} (${journalColumns})
      SELECT ${journalColumns} FROM hourly
    )
    SELECT json_agg(summed)::text AS sums
    FROM (SELECT ${key}, ${sums} FROM hourly GROUP BY ${key}) AS summed`.execute(db);
  return result.rows[0]?.sums;
}

async function addToFleets(db: Database, rollup: Rollup, sums: string): Promise<void> {
  const { name, keys, fleetAmounts } = rollup;
  const columns = [
    'hour timestamptz',
    ...keys.map((key) => `${key} text`),
    ...fleetAmounts.map((amount) => `${amount} bigint`),
  ];
  await sql`
    WITH hourly AS (SELECT * FROM json_to_recordset(${sums}) AS given (${sql.raw(columns.join())}))
    ${addHoursToDays(`${name}_by_fleet`, keys, fleetAmounts)}`.execute(db);
}

/** What one device adds in one epoch. */
interface Entry {
  deviceId: string;
  fleetId: string;
  usage: readonly CountedUsage[];
  activity: readonly Activity[];
}

/** Usage and activity by hour, on their way to the journals and the rollups by fleet. */
export class JournalEntries {
  private readonly usage = hourlyColumns(USAGE);
  private readonly activity = hourlyColumns(ACTIVITY);
  /** Those that came after the first part was full. They are spread over hours at their turn. */
  private readonly waiting: Entry[] = [];

  add({ deviceId, fleetId, ledger }: OpenLedger): void {
    let activity: readonly Activity[] = ledger.activity;
    for (const usage of groupByEpoch(ledger.usage)) {
      const entry = { deviceId, fleetId, usage, activity };
      if (this.rowCount >= ROWS_PER_STATEMENT) this.waiting.push(entry);
      else this.addRows(entry);
      // Activity is not kept by epoch: all of it goes with the first.
      activity = [];
    }
  }

  /** Other transactions wait from here until this one commits. */
  async save(db: Database): Promise<void> {
    if (this.rowCount === 0) return;
    for (const entry of this.waiting) {
      if (this.rowCount >= ROWS_PER_STATEMENT) await this.appendRows(db);
      this.addRows(entry);
    }
    await this.appendRows(db);
  }

  private get rowCount(): number {
    return this.usage.rowCount + this.activity.rowCount;
  }

  private addRows({ deviceId, fleetId, usage, activity }: Entry): void {
    for (const { hourMs, task, tier, ticks, preemptedTicks, epoch, seq } of usageByHour(usage)) {
      const hour = hourMs / HOUR_MS;
      this.usage.add(hour, deviceId, task, tier, fleetId, ticks, preemptedTicks, epoch, seq);
    }
    for (const { hourMs, elapsedMs, sleepMs, wakeCycles } of activityByHour(activity)) {
      this.activity.add(hourMs / HOUR_MS, deviceId, fleetId, elapsedMs, sleepMs, wakeCycles);
    }
  }

  private async appendRows(db: Database): Promise<void> {
    const usage = await append(db, USAGE, this.usage);
    const activity = await append(db, ACTIVITY, this.activity);
    // All writers need the same few rows by fleet. Taking turns keeps them from deadlocking.
    await sql`SELECT pg_advisory_xact_lock(hashtext('sublet:rollups'))`.execute(db);
    if (usage) await addToFleets(db, USAGE, usage);
    if (activity) await addToFleets(db, ACTIVITY, activity);
  }
}
