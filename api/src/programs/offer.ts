import { isDeepStrictEqual } from 'node:util';
import type { Reservation } from '@sublet/schemas/http/programs';
import { sql } from 'kysely';
import { announceChangeTo } from '../fleet/placements/changed.ts';
import { changeTask } from '../fleet/tasks/change.ts';
import type { Database } from '../platform/database.ts';
import type { LockedTask } from './lock.ts';
import type { Candidate, Choices } from './rules/choices.ts';

/** What the images hold of devices that have no program for a task placed on them. */
export const programsOfStranded = sql`(
  SELECT DISTINCT task_id, image_digest, held.program_id AS held_id
  FROM reported_programs JOIN placements USING (device_id, task_id)
  JOIN device_inventories USING (device_id) JOIN image_programs AS held USING (image_digest)
  WHERE state = 'no_program' AND until IS NULL
) AS stranded`;

export function reservationOf({ stackBytes, memoryBytes, codeBytes }: Reservation): Reservation {
  return { stackBytes, memoryBytes, codeBytes };
}

/**
 * A task's approved main programs, newest first, with its children's stack and code added to each.
 * `first` is taken as approved just now.
 */
export function readCandidates(db: Database, task: string, first = ''): Promise<Candidate[]> {
  return db
    .selectFrom('programs')
    .leftJoin('task_programs as offered', 'offered.task_id', 'programs.task_id')
    .select(['id', 'memory_bytes as memoryBytes'])
    .select([
      sql<number>`stack_bytes + coalesce(offered.child_stack_bytes, 0)`.as('stackBytes'),
      sql<number>`code_bytes + coalesce(offered.child_code_bytes, 0)`.as('codeBytes'),
      sql<boolean>`EXISTS (
        SELECT FROM reported_programs JOIN placements USING (device_id, task_id)
        WHERE task_id = ${task} AND program_id = programs.id AND until IS NULL
      ) OR EXISTS (
        SELECT FROM ${programsOfStranded} JOIN task_programs USING (task_id)
        WHERE task_id = ${task} AND held_id = programs.id AND held_id = ANY (program_ids)
      )`.as('isInUse'),
      sql<boolean>`EXISTS (SELECT FROM image_programs WHERE program_id = programs.id)`.as(
        'isReleased',
      ),
    ])
    .where('programs.task_id', '=', task)
    .where('child_name', 'is', null)
    .where((eb) => eb.or([eb('status', '=', 'approved'), eb('id', '=', first)]))
    .orderBy(sql`id = ${first}`, 'desc')
    .orderBy('precedence', 'desc')
    .execute();
}

export async function readListed(db: Database, task: string): Promise<string[]> {
  const row = await db
    .selectFrom('task_programs')
    .select('program_ids')
    .where('task_id', '=', task)
    .executeTakeFirst();
  return row?.program_ids ?? [];
}

async function updateWaits(db: Database, task: string, now: Date): Promise<void> {
  // Ingest writes the same waits under these locks, which it takes in the same order.
  await sql`
    SELECT FROM device_states
    WHERE device_id IN (SELECT device_id FROM program_placements WHERE task_id = ${task})
    ORDER BY device_id FOR NO KEY UPDATE`.execute(db);
  await sql`
    SELECT update_program_waits(array_agg(id), ${now})
    FROM program_placements WHERE task_id = ${task}`.execute(db);
}

/** Remembers that the task reserves more than its current program asks, so that it can shrink. */
export async function noteOversize(db: Database, task: string): Promise<void> {
  await sql`
    UPDATE task_programs SET oversized_revision_id = (
      SELECT max(revision.id) FROM task_revisions AS revision, tasks, programs
      WHERE revision.task_id = ${task} AND tasks.id = ${task} AND programs.id = program_ids[1] AND (
        tasks.stack_bytes > programs.stack_bytes + child_stack_bytes
        OR tasks.memory_bytes > programs.memory_bytes
      )
    ) WHERE task_id = ${task}`.execute(db);
}

/** Tells the task's devices what to run. Without a reservation, its sizes stay as they are. */
export async function offerPrograms(
  db: Database,
  task: LockedTask,
  { programIds, reservation }: Pick<Choices, 'programIds'> & Partial<Choices>,
  now: Date,
): Promise<void> {
  await db
    .insertInto('task_programs')
    .values({ task_id: task.id, program_ids: programIds })
    .onConflict((known) => known.column('task_id').doUpdateSet({ program_ids: programIds }))
    .execute();

  if (reservation && !isDeepStrictEqual(reservation, reservationOf(task))) {
    await changeTask(db, task.id, reservation, now);
  } else {
    await announceChangeTo(db, sql`task_id = ${task.id}`);
  }
  if (reservation) await noteOversize(db, task.id);
  await updateWaits(db, task.id, now);
}
