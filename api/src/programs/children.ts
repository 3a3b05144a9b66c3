// A task's child programs go through the same decisions as its main one, and add to its sizes.

import type { Program, Reservation } from '@sublet/schemas/http/programs';
import { MAX_TASK_BYTES } from '@sublet/schemas/http/tasks';
import { MAX_CHILD_PROGRAMS, MAX_CHILDREN } from '@sublet/schemas/partitions';
import { sql } from 'kysely';
import { announceChangeTo } from '../fleet/placements/changed.ts';
import { changeTask } from '../fleet/tasks/change.ts';
import { recordRevision } from '../fleet/tasks/revisions.ts';
import type { Database } from '../platform/database.ts';
import { Problem } from '../platform/http/problem.ts';
import type { LockedTask } from './lock.ts';
import { noteOversize, readListed } from './offer.ts';
import {
  arrangeChildren,
  type ChildProgram,
  type Children,
  withChildren,
} from './rules/children.ts';
import { isOversized } from './shrink.ts';

interface ChildrenChange {
  children: Children;
  reservation: Reservation;
}

/** Newest first. `first` is taken as approved just now. */
function readApproved(db: Database, task: string, first = ''): Promise<ChildProgram[]> {
  return db
    .selectFrom('programs')
    .select(['id', 'stack_bytes as stackBytes', 'code_bytes as codeBytes', 'copies'])
    .select([
      sql<string>`child_name`.as('name'),
      sql<boolean>`EXISTS (SELECT FROM image_programs WHERE program_id = programs.id)`.as(
        'isReleased',
      ),
    ])
    .where('task_id', '=', task)
    .where('child_name', 'is not', null)
    .where((eb) => eb.or([eb('status', '=', 'approved'), eb('id', '=', first)]))
    .orderBy(sql`id = ${first}`, 'desc')
    .orderBy('precedence', 'desc')
    .execute();
}

function readOffered(db: Database, task: string) {
  return db
    .selectFrom('task_programs')
    .select(['children', 'child_stack_bytes as stackBytes', 'child_code_bytes as codeBytes'])
    .where('task_id', '=', task)
    .executeTakeFirstOrThrow();
}

/** What making this child program the current one of its name would come to. */
export async function planChild(
  db: Database,
  reserved: Reservation,
  { id, task, child }: Program,
): Promise<ChildrenChange> {
  if ((await readListed(db, task)).length === 0) {
    throw new Problem(409, `"${task}" has no main program to start a child. Approve that first.`);
  }
  const offered = await readOffered(db, task);
  const listed = offered.children.flatMap(({ programs }) => programs);
  const approved = await readApproved(db, task, id);
  // Other names stay as they are, or a version that has left their lists would come back.
  const children = arrangeChildren(
    approved.filter((program) => program.name === child || listed.includes(program.id)),
  );
  if (children.listed.length > MAX_CHILD_PROGRAMS || children.copies > MAX_CHILDREN) {
    throw new Problem(
      409,
      `A task can have ${MAX_CHILD_PROGRAMS} child programs, with ${MAX_CHILDREN} copies in all. ` +
        `Revoke one of "${task}" first.`,
    );
  }
  const reservation = withChildren(reserved, offered, children);
  if (reservation.stackBytes > MAX_TASK_BYTES) {
    throw new Problem(
      409,
      `Its stacks come to ${reservation.stackBytes} bytes, which no device has.`,
    );
  }
  return { children, reservation };
}

/** `changeTask` refuses it, but once restored it must not pay for a child that was revoked. */
async function resizeArchived(db: Database, id: string, sizes: Reservation, now: Date) {
  await db
    .updateTable('tasks')
    .set({ stack_bytes: sizes.stackBytes, code_bytes: sizes.codeBytes })
    .where('id', '=', id)
    .execute();
  await recordRevision(db, id, now);
}

export async function offerChildren(
  db: Database,
  task: LockedTask,
  { children, reservation }: ChildrenChange,
  now: Date,
): Promise<void> {
  const wasOversized = await isOversized(db, task.id);
  await db
    .updateTable('task_programs')
    .set({
      children: JSON.stringify(children.listed),
      child_stack_bytes: children.stackBytes,
      child_code_bytes: children.codeBytes,
    })
    .where('task_id', '=', task.id)
    .execute();

  if (task.archivedAt) await resizeArchived(db, task.id, reservation, now);
  else await changeTask(db, task.id, reservation, now);
  await announceChangeTo(db, sql`task_id = ${task.id}`);
  if (wasOversized) await noteOversize(db, task.id);
}

/** Only versions that are listed already take over, so that the task's stack never grows here. */
export async function dropRevokedChild(db: Database, task: LockedTask, id: string, now: Date) {
  const offered = await readOffered(db, task.id);
  const listed = offered.children.flatMap(({ programs }) => programs);
  if (!listed.includes(id)) return;

  const approved = await readApproved(db, task.id);
  const children = arrangeChildren(approved.filter((program) => listed.includes(program.id)));
  const reservation = withChildren(task, offered, children);
  await offerChildren(db, task, { children, reservation }, now);
}
