import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { loadedEdition } from '../../platform/timescale.ts';
import { forAllDevices, noteCut, type Sweep } from './batches.ts';

type Folded = 'usage_folded' | 'activity_folded';

const KEYS: Record<Folded, string> = {
  usage_folded: 'device_id, day, task_id, tier_id, fleet_id',
  activity_folded: 'device_id, day, fleet_id',
};

const startOf = (day: string) => new Date(`${day}T00:00:00Z`);

function rowsBefore(table: Folded, day: string) {
  return sql`SELECT FROM ${sql.table(table)} WHERE day < ${day}::date`;
}

async function hasRowsBefore(db: Database, table: Folded, day: string): Promise<boolean> {
  return (await sql`${rowsBefore(table, day)} LIMIT 1`.execute(db)).rows.length > 0;
}

function removeBatch(sweep: Sweep, table: Folded, deviceIds: string[], day: string) {
  const key = sql.raw(KEYS[table]);
  const isOld = sql`device_id = ANY(${deviceIds}) AND day < ${day}::date`;
  return sql`
    removed AS (
      DELETE FROM ${sql.table(table)} WHERE ${isOld} AND (${key}) IN (
        SELECT ${key} FROM ${sql.table(table)} WHERE ${isOld} LIMIT ${sweep.batchRows}
      )
      RETURNING *
    ),
    noted AS (${noteCut('device_usage', startOf(day))})`;
}

/** Folding locks this table too, so no late usage can enter a chunk between its check and its drop. */
const KEEP_FOLDING_OUT = sql`LOCK TABLE overfull_hours IN EXCLUSIVE MODE`;

/** One statement, so that a bill finds each tick in exactly one of the two tables. */
function archiveBatch(sweep: Sweep, deviceIds: string[], day: string) {
  return sql<{ count: number }>`
    WITH ${removeBatch(sweep, 'usage_folded', deviceIds, day)},
    archived AS (
      INSERT INTO usage_archived AS stored (month, task_id, tier_id, device_id, days, ticks)
      SELECT date_trunc('month', day::timestamp)::date, task_id, tier_id, device_id,
        array_agg(date_part('day', day)::smallint), array_agg(ticks[24])
      FROM removed WHERE ticks[24] <> 0 GROUP BY 1, 2, 3, 4
      ON CONFLICT (month, task_id, device_id, tier_id) DO UPDATE
      SET days = stored.days || excluded.days, ticks = stored.ticks || excluded.ticks
    )
    SELECT count(*)::int FROM removed`;
}

/** Gives whole weeks' files back to the disk. Usage goes only once all of it is archived. */
async function dropChunks(db: Database, table: Folded, day: string): Promise<void> {
  await db.transaction().execute(async (trx) => {
    const old = await sql`
      SELECT show_chunks(${table}::regclass, older_than => ${day}::date)`.execute(trx);
    if (old.rows.length === 0) return;

    // Readers queue behind a drop that waits, so it gives way until the next run.
    await sql`SET LOCAL lock_timeout = '2s'`.execute(trx);
    await KEEP_FOLDING_OUT.execute(trx);
    if (table === 'usage_folded' && (await hasRowsBefore(trx, table, day))) return;
    await noteCut('device_usage', startOf(day), rowsBefore(table, day)).execute(trx);
    await sql`SELECT drop_chunks(${table}::regclass, older_than => ${day}::date)`.execute(trx);
  });
}

/** Removes devices' hours before a UTC day. Each day's ticks move to `usage_archived`. */
export async function thinDeviceUsage(sweep: Sweep, day: string): Promise<number> {
  const { db } = sweep;
  const hasChunks = (await loadedEdition(db)) !== 'plain';
  let rows = 0;

  if (await hasRowsBefore(db, 'usage_folded', day)) {
    rows += await forAllDevices(sweep, (ids) => archiveBatch(sweep, ids, day));
  }
  if (hasChunks && (await sweep.mayGoOn())) {
    await dropChunks(db, 'usage_folded', day);
    await dropChunks(db, 'activity_folded', day);
  }
  if (await hasRowsBefore(db, 'activity_folded', day)) {
    rows += await forAllDevices(
      sweep,
      (ids) => sql`
        WITH ${removeBatch(sweep, 'activity_folded', ids, day)} SELECT count(*)::int FROM removed`,
    );
  }
  return rows;
}
