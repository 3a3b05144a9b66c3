import { type Expression, sql, type SqlBool } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { isAnyOf } from '../../platform/queries.ts';
import { lockDevicesWith, nextDesiredVersion, raiseDesiredVersions } from '../devices/locks.ts';

/** Ends the open placements that match, and gives each one's device. */
export async function endPlacements(
  db: Database,
  which: Expression<SqlBool>,
  now: Date,
): Promise<string[]> {
  const locked = await lockDevicesWith(db, which);
  const ended = await db
    .updateTable('placements')
    .set({
      // One that had not begun ends as it begins, and so covers no time.
      until: sql`greatest(since, ${now})`,
      removed_in_version: sql`(SELECT ${nextDesiredVersion} FROM devices WHERE id = device_id)`,
    })
    .where('until', 'is', null)
    .where(isAnyOf('device_id', locked))
    .where(which)
    .returning('device_id')
    .execute();

  const deviceIds = ended.map((placement) => placement.device_id);
  await raiseDesiredVersions(db, deviceIds);
  return deviceIds;
}
