import { sql } from 'kysely';
import { idsOf, lockDevices } from '../../fleet/devices/locks.ts';
import type { Database } from '../../platform/database.ts';
import { announce } from '../../platform/live.ts';
import { isAnyOf } from '../../platform/queries.ts';
import { publishChanges } from './revisions.ts';

const DEVICES_PER_ROUND = 2000;

/**
 * What has become of each pending change, or null. It is void once the certificate that it offers,
 * or all that the device has, are revoked; and when the device is past it, as after a restore.
 */
const outcomes = sql`
  SELECT device_id, setting, value, CASE
    WHEN NOT EXISTS (
      SELECT FROM device_certificates AS held
      WHERE held.device_id = change.device_id AND revoked_at IS NULL
        AND (setting <> 'certificate' OR serial = value)
    ) THEN 'void'
    WHEN connection_revision BETWEEN first_revision AND revision THEN 'applied'
    WHEN failed_connection_revision = revision THEN 'failed'
    WHEN greatest(connection_revision, failed_connection_revision) > revision THEN 'void'
  END AS outcome
  FROM connection_changes AS change JOIN device_inventories USING (device_id)
  WHERE state = 'pending'`;

/** Records what the locked devices have said of their changes, and takes those out of `desired`. */
export async function settleChanges(db: Database, ids: string[], now: Date): Promise<void> {
  const { rows } = await sql<{ id: string }>`
    WITH settled AS (
      SELECT * FROM (${outcomes} AND ${isAnyOf('device_id', ids)}) AS pending
      WHERE outcome IS NOT NULL
    ),
    voided AS (
      DELETE FROM connection_changes AS change USING settled
      WHERE (change.device_id, change.setting) = (settled.device_id, settled.setting)
        AND outcome = 'void'
    ),
    answered AS (
      UPDATE connection_changes AS change SET state = outcome, settled_at = ${now},
        sealed_password = CASE WHEN outcome = 'failed' THEN sealed_password END
      FROM settled
      WHERE (change.device_id, change.setting) = (settled.device_id, settled.setting)
        AND outcome <> 'void'
    ),
    confirmed AS (
      UPDATE device_certificates SET renewal = 'confirmed' FROM settled
      WHERE setting = 'certificate' AND outcome = 'applied' AND serial = value
    )
    SELECT DISTINCT device_id AS id FROM settled`.execute(db);
  await publishChanges(db, idsOf(rows));
}

/** Ingest only stores what devices say, as it must not wait for their locks. This acts on it. */
export async function settleAllChanges(pool: Database, now: Date): Promise<void> {
  for (;;) {
    const { rows } = await sql<{ id: string }>`
      SELECT DISTINCT device_id AS id FROM (${outcomes}) AS pending
      WHERE outcome IS NOT NULL LIMIT ${DEVICES_PER_ROUND}`.execute(pool);
    if (rows.length === 0) return;

    await pool.transaction().execute(async (db) => {
      await settleChanges(db, idsOf(await lockDevices(db, idsOf(rows))), now);
      await announce(db, ['fleet', 'devices']);
    });
  }
}
