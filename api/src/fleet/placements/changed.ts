import { type Expression, sql, type SqlBool } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { lockDevicesWith, raiseDesiredVersions } from '../devices/locks.ts';

/** Tells the devices of these open placements that something about them has changed. Gives their ids. */
export async function announceChangeTo(db: Database, which: Expression<SqlBool>) {
  const deviceIds = await lockDevicesWith(db, which);
  await raiseDesiredVersions(db, deviceIds);
  await db
    .updateTable('placements')
    .set({ changed_in_version: sql`(SELECT desired_version FROM devices WHERE id = device_id)` })
    .where('until', 'is', null)
    .where(which)
    .execute();
  return deviceIds;
}

/** For `placements` joined to `device_presence`: its start, end or last change is unconfirmed. */
export const isPlacementPending = sql<boolean>`
  confirmed_version < greatest(added_in_version, changed_in_version, removed_in_version)`;
