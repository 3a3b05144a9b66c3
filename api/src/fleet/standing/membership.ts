// Which devices each standing placement covers. That is kept with every change to a device, while
// the placing itself follows in `catch-up.ts`: it needs the task's lock, which comes before devices.

import { type Expression, sql, type SqlBool } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { isAnyOf } from '../../platform/queries.ts';
import { endPlacements } from '../placements/end.ts';

const LOCK = sql`hashtext('sublet:standing')`;

/** For making or ending a standing placement: no device joins or leaves anything meanwhile. */
export async function lockMembership(db: Database): Promise<void> {
  await sql`SELECT pg_advisory_xact_lock(${LOCK})`.execute(db);
}

/** For enrolling, tagging, moving, archiving or restoring devices. Take it before their locks. */
export async function holdStandingPlacements(db: Database): Promise<void> {
  await sql`SELECT pg_advisory_xact_lock_shared(${LOCK})`.execute(db);
}

/** A condition on `placements`: a standing placement made it, and none covers it any more. */
export const hasLostCover = sql<SqlBool>`by_standing AND NOT EXISTS (
  SELECT FROM standing_devices AS member
  JOIN standing_placements AS standing ON standing.id = member.standing_id AND ended_at IS NULL
  WHERE member.device_id = placements.device_id AND standing.task_id = placements.task_id
)`;

/** Takes a condition on `standing_matches`, whose devices must be locked. */
export async function admitMatches(db: Database, which: Expression<SqlBool>): Promise<void> {
  await sql`
    INSERT INTO standing_devices (standing_id, device_id, settled)
    SELECT standing_id, device_id, EXISTS (
      SELECT FROM placements
      WHERE device_id = matches.device_id AND task_id = standing.task_id AND until IS NULL
    )
    FROM standing_matches AS matches JOIN standing_placements AS standing ON id = standing_id
    WHERE ${which}
    ON CONFLICT DO NOTHING`.execute(db);
}

/** Call it once these locked devices have their new fleet, tags or archived state. */
export async function updateMembership(db: Database, deviceIds: string[], now: Date) {
  const these = isAnyOf('device_id', deviceIds);
  await admitMatches(db, these);
  const { numAffectedRows: left } = await sql`
    DELETE FROM standing_devices AS member WHERE ${these} AND NOT EXISTS (
      SELECT FROM standing_matches
      WHERE standing_id = member.standing_id AND device_id = member.device_id
    )`.execute(db);
  if (left) await endPlacements(db, sql`${these} AND ${hasLostCover}`, now);
}
