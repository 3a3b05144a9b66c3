// Keeps a task's grants in step with its programs, and its devices in step with its grants.

import { isDeepStrictEqual } from 'node:util';
import { sql } from 'kysely';
import { readGrantsInForce } from '../../control/desired/grants.ts';
import { lockDevicesWith } from '../../fleet/devices/locks.ts';
import { announceChangeTo } from '../../fleet/placements/changed.ts';
import { lockTasks } from '../../fleet/tasks/locks.ts';
import type { Database } from '../../platform/database.ts';
import { isAnyOf } from '../../platform/queries.ts';
import { isCurrent } from '../read.ts';

/** A need that the task has declared before keeps its answer. */
export async function requestGrants(db: Database, task: string, needs: string[], now: Date) {
  if (needs.length === 0) return;
  await db
    .insertInto('grants')
    .values(needs.map((need) => ({ task_id: task, need, requested_at: now })))
    .onConflict((known) => known.doNothing())
    .execute();
}

/** Grants change one at a time, since each can touch two tasks. Take this before any task's lock. */
export async function holdGrants(db: Database): Promise<void> {
  await sql`SELECT pg_advisory_xact_lock(hashtext('sublet:grants'))`.execute(db);
}

/** Makes the change, and tells the devices of just those tasks whose grants then differ. */
export async function announcing(db: Database, taskIds: string[], change: () => Promise<unknown>) {
  const before = await readGrantsInForce(db, taskIds);
  await change();
  const after = await readGrantsInForce(db, taskIds);
  const changed = taskIds.filter((id) => !isDeepStrictEqual(before.get(id), after.get(id)));
  if (changed.length > 0) await announceChangeTo(db, isAnyOf('task_id', changed));
}

async function withPeers(db: Database, task: string): Promise<string[]> {
  const rows = await db
    .selectFrom('grants')
    .select('peer_id')
    .where((eb) => eb.and({ task_id: task, status: 'approved' }))
    .execute();
  return [task, ...rows.flatMap(({ peer_id }) => peer_id ?? [])];
}

/** Call it before locking a task whose current programs may change: that reaches its peers too. */
export async function lockWithPeers(db: Database, task: string): Promise<void> {
  await holdGrants(db);
  const ids = await withPeers(db, task);
  await lockTasks(db, isAnyOf('id', ids));
  // All at once, to keep to the order in which devices are locked.
  if (ids.length > 1) await lockDevicesWith(db, isAnyOf('task_id', ids));
}

/** Call it once the task's current programs have changed. */
export async function followPrograms(db: Database, task: string): Promise<void> {
  const isDeclared = sql<boolean>`EXISTS (
    SELECT FROM programs JOIN task_programs USING (task_id)
    WHERE task_id = ${task} AND need = ANY(needs) AND ${isCurrent}
  )`;
  await announcing(db, await withPeers(db, task), () =>
    db.updateTable('grants').set({ is_current: isDeclared }).where('task_id', '=', task).execute(),
  );
}
