import { HOUR_MS } from '@sublet/schemas/durations';
import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { activityByHour, usageByHour } from '../rules/hourly-totals.ts';
import { Columns } from './columns.ts';
import type { OpenLedger } from './open-ledgers.ts';
import { ACTIVITY, addHoursToDays, type Rollup, USAGE } from './rollups.ts';

/** Devices back from a long absence make a row for each hour of it, so rows go out in parts. */
const ROWS_PER_STATEMENT = 10_000;

function hourlyColumns({ keys, fleetAmounts }: Rollup): Columns<string> {
  const texts = ['device_id', ...keys].map((key) => [key, 'text COLLATE "C"'] as const);
  const amounts = fleetAmounts.map((amount) => [amount, 'bigint'] as const);
  return new Columns(Object.fromEntries([['hour_number', 'bigint'], ...texts, ...amounts]));
}

async function append(db: Database, rollup: Rollup, rows: Columns<string>): Promise<void> {
  if (rows.rowCount === 0) return;
  const { name, keys, fleetAmounts, deviceAmounts } = rollup;
  const journalColumns = sql.raw(['hour', 'device_id', ...keys, ...deviceAmounts].join());

  await sql`
    WITH hourly AS (SELECT to_timestamp(hour_number * 3600) AS hour, * FROM ${rows.take()}),
    journalled AS (
      INSERT INTO ${sql.table(`${name}_journal`)} (${journalColumns})
      SELECT ${journalColumns} FROM hourly
    )
    ${addHoursToDays(`${name}_by_fleet`, keys, fleetAmounts)}`.execute(db);
}

/** Usage and activity by hour, on their way to the journals and the rollups by fleet. */
export class JournalEntries {
  private readonly usage = hourlyColumns(USAGE);
  private readonly activity = hourlyColumns(ACTIVITY);

  get isFull(): boolean {
    return this.usage.rowCount + this.activity.rowCount >= ROWS_PER_STATEMENT;
  }

  add({ deviceId, fleetId, ledger }: OpenLedger): void {
    for (const { hourMs, task, tier, ticks, preemptedTicks } of usageByHour(ledger.usage)) {
      this.usage.add(hourMs / HOUR_MS, deviceId, task, tier, fleetId, ticks, preemptedTicks);
    }
    for (const { hourMs, elapsedMs, sleepMs, wakeCycles } of activityByHour(ledger.activity)) {
      this.activity.add(hourMs / HOUR_MS, deviceId, fleetId, elapsedMs, sleepMs, wakeCycles);
    }
  }

  /** Other transactions wait from here until this one commits. */
  async save(db: Database): Promise<void> {
    if (this.usage.rowCount + this.activity.rowCount === 0) return;
    // All writers need the same few rows by fleet. Taking turns keeps them from deadlocking.
    await sql`SELECT pg_advisory_xact_lock(hashtext('sublet:rollups'))`.execute(db);
    await append(db, USAGE, this.usage);
    await append(db, ACTIVITY, this.activity);
  }
}
