import { MAX_STANDING_PLACEMENTS, type NewStandingPlacement } from '@sublet/schemas/http/placing';
import { type Expression, sql, type SqlBool } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { conflict, notFound } from '../../platform/http/problem.ts';
import { isAnyOf } from '../../platform/queries.ts';
import { idsOf, lockDevices } from '../devices/locks.ts';
import { holdFleets } from '../fleets/fleets.ts';
import { endPlacements } from '../placements/end.ts';
import { holdPlaceableTask, placeOnDevices } from '../placements/place.ts';
import { admitMatches, hasLostCover, lockMembership } from './membership.ts';

async function lockMatches(db: Database, id: string): Promise<string[]> {
  const matches = await db
    .selectFrom('standing_matches')
    .select('device_id as id')
    .where('standing_id', '=', id)
    .execute();
  return idsOf(await lockDevices(db, idsOf(matches)));
}

async function requireBelowLimit(db: Database): Promise<void> {
  const { count } = await db
    .selectFrom('standing_placements')
    .select(sql<number>`count(*)::int`.as('count'))
    .where('ended_at', 'is', null)
    .executeTakeFirstOrThrow();
  if (count >= MAX_STANDING_PLACEMENTS) {
    throw conflict('task', `there are already ${count} standing placements, the most allowed`);
  }
}

/** Places the task on every device that matches now, or refuses. */
export async function createStandingPlacement(
  db: Database,
  { task, fleet, tag, by }: NewStandingPlacement & { by: string },
  now: Date,
) {
  await holdPlaceableTask(db, task, now);
  await lockMembership(db);
  if (fleet) await holdFleets(db, [fleet]);
  await requireBelowLimit(db);

  const field = fleet ? 'fleet' : 'tag';
  const created = await db
    .insertInto('standing_placements')
    .values({ task_id: task, fleet_id: fleet, tag, created_at: now, created_by: by })
    .onConflict((taken) => taken.doNothing())
    .returning('id')
    .executeTakeFirst();
  if (!created) throw conflict(field, `"${task}" already has a standing placement on it`);

  const deviceIds = await lockMatches(db, created.id);
  const placed = await placeOnDevices(db, { task, deviceIds, field, byStanding: true }, now);
  await admitMatches(db, sql`standing_id = ${created.id}`);
  return { id: created.id, placed: placed.length };
}

/** Ends those in force that match, and leaves their placements to the caller. */
export async function markEnded(db: Database, which: Expression<SqlBool>, now: Date) {
  await db
    .updateTable('standing_placements')
    .set({ ended_at: now })
    .where('ended_at', 'is', null)
    .where(which)
    .execute();
}

/** Gives the number of placements that this ended. One that has already ended stays as it is. */
export async function endStandingPlacement(
  db: Database,
  { id, withPlacements }: { id: string; withPlacements: boolean },
  now: Date,
): Promise<number> {
  await lockMembership(db);
  // Before the devices, as archiving its task does.
  const standing = await db
    .selectFrom('standing_placements')
    .select('task_id')
    .where('id', '=', id)
    .forNoKeyUpdate()
    .executeTakeFirst();
  if (!standing) throw notFound('standing placement', id);

  const deviceIds = await lockMatches(db, id);
  const these = isAnyOf('device_id', deviceIds);
  await markEnded(db, sql`id = ${id}`, now);
  await db.deleteFrom('standing_devices').where('standing_id', '=', id).where(these).execute();

  const uncovered = sql<SqlBool>`task_id = ${standing.task_id} AND ${these} AND ${hasLostCover}`;
  if (withPlacements) return (await endPlacements(db, uncovered, now)).length;

  await db
    .updateTable('placements')
    .set({ by_standing: false })
    .where('until', 'is', null)
    .where(uncovered)
    .execute();
  return 0;
}
