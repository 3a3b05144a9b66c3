import { sql } from 'kysely';
import { idsOf, lockDevices, raiseDesiredVersions } from '../../fleet/devices/locks.ts';
import type { Database } from '../../platform/database.ts';
import { isAnyOf } from '../../platform/queries.ts';

/** Leaves room in a 32-bit version for many more changes, whatever a device claims. */
const MAX_VERSION_TO_FOLLOW = 2_000_000_000;

/**
 * After a backup is restored, devices hold versions that the database has forgotten, and would
 * ignore its lower ones. This moves each such device's version past the one that it reports.
 */
export async function catchUpWithDevices(db: Database): Promise<void> {
  const ahead = await db
    .selectFrom('devices_with_presence')
    .select('id')
    .where(sql<boolean>`confirmed_version BETWEEN desired_version + 1 AND ${MAX_VERSION_TO_FOLLOW}`)
    .execute();
  if (ahead.length === 0) return;

  await db.transaction().execute(async (trx) => {
    const ids = idsOf(await lockDevices(trx, idsOf(ahead)));
    await sql`
      UPDATE devices SET desired_version = reported_version FROM device_states
      WHERE device_id = devices.id AND ${isAnyOf('devices.id', ids)}
        AND reported_version BETWEEN desired_version AND ${MAX_VERSION_TO_FOLLOW}`.execute(trx);
    await raiseDesiredVersions(trx, ids);
    // What those versions announced was not in the state that the device holds.
    await sql`
      UPDATE ban_devices SET version = desired_version FROM devices, bans
      WHERE devices.id = device_id AND bans.id = ban_id AND lifted_at IS NULL
        AND ${isAnyOf('device_id', ids)}`.execute(trx);
  });
}
