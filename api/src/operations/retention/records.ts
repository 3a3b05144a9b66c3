import { type RawBuilder, sql } from 'kysely';
import { forAllDevices, inBatches, noteCut, type Sweep } from './batches.ts';

/** For ordinary tables, in which `ctid` names one row. */
function removeBatch(sweep: Sweep, table: string, isOld: RawBuilder<unknown>) {
  return sql`
    removed AS (
      DELETE FROM ${sql.table(table)} WHERE ${isOld} AND ctid = ANY(ARRAY(
        SELECT ctid FROM ${sql.table(table)} WHERE ${isOld} LIMIT ${sweep.batchRows}
      ))
      RETURNING 1
    )`;
}

export function removeWhere(sweep: Sweep, table: string, isOld: RawBuilder<unknown>) {
  return inBatches(
    sweep,
    sql`WITH ${removeBatch(sweep, table, isOld)} SELECT count(*)::int FROM removed`,
  );
}

export function removeAuditEntries(sweep: Sweep, before: Date): Promise<number> {
  return inBatches(
    sweep,
    sql`
      WITH ${removeBatch(sweep, 'audit_log', sql`at < ${before}`)},
      noted AS (${noteCut('audit', before)})
      SELECT count(*)::int FROM removed`,
  );
}

export function removeFailedJobs(sweep: Sweep, before: Date): Promise<number> {
  return inBatches(
    sweep,
    sql`
      SELECT count(*)::int FROM graphile_worker.complete_jobs(ARRAY(
        SELECT id FROM graphile_worker.jobs
        WHERE attempts >= max_attempts AND locked_at IS NULL AND updated_at < ${before}
        LIMIT ${sweep.batchRows}
      ))`,
  );
}

/** Removes events that are too old, and those of a device beyond its newest `cap`. Oldest first. */
export function removeDeviceEvents(sweep: Sweep, before: Date, cap: number): Promise<number> {
  return forAllDevices(
    sweep,
    (deviceIds) => sql`
      WITH doomed AS (
        SELECT old.ctid FROM unnest(${deviceIds}::text[]) AS device (id)
        CROSS JOIN LATERAL (
          SELECT at, id FROM (
            (SELECT at, id FROM device_events WHERE device_id = device.id COLLATE "C"
            ORDER BY at DESC, id DESC OFFSET ${cap - 1} LIMIT 1)
            UNION ALL SELECT ${before}::timestamptz, 0
          ) AS limits ORDER BY at DESC, id DESC LIMIT 1
        ) AS first_kept
        CROSS JOIN LATERAL (
          SELECT ctid FROM device_events
          WHERE device_id = device.id COLLATE "C" AND at <= first_kept.at
            AND (at, id) < (first_kept.at, first_kept.id)
          ORDER BY at, id LIMIT ${sweep.batchRows}
        ) AS old
        LIMIT ${sweep.batchRows}
      ),
      removed AS (
        DELETE FROM device_events WHERE ctid = ANY(ARRAY(SELECT ctid FROM doomed))
        RETURNING device_id, at
      ),
      noted AS (
        INSERT INTO device_event_cuts AS cut (device_id, kept_from)
        SELECT device_id, max(at) + interval '1 ms' FROM removed GROUP BY device_id
        ON CONFLICT (device_id) DO UPDATE SET kept_from = greatest(cut.kept_from, excluded.kept_from)
      )
      SELECT count(*)::int FROM removed`,
  );
}
