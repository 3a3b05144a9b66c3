import { sql } from 'kysely';
import { recordAudit } from '../platform/audit.ts';
import type { Database } from '../platform/database.ts';
import { announce } from '../platform/live.ts';
import { holdBooks } from '../pricing/books-lock.ts';
import { lockTask } from './lock.ts';
import { offerPrograms, readCandidates, readListed } from './offer.ts';
import { choose, fitsIn } from './rules/choices.ts';

/** Tasks that reserve extra for an older program, unless someone has set their sizes since. */
function oversizedTasks(db: Database) {
  return db
    .selectFrom('task_programs')
    .innerJoin('tasks', 'tasks.id', 'task_programs.task_id')
    .innerJoin('task_revisions as revision', 'revision.id', 'oversized_revision_id')
    .select('tasks.id')
    .whereRef('revision.stack_bytes', '=', 'tasks.stack_bytes')
    .whereRef('revision.memory_bytes', '=', 'tasks.memory_bytes')
    .where('archived_at', 'is', null);
}

export async function isOversized(db: Database, task: string): Promise<boolean> {
  return (await oversizedTasks(db).where('tasks.id', '=', task).executeTakeFirst()) !== undefined;
}

/** A device on trial may yet fall back to the program that it ran before. */
async function isOnTrialSomewhere(db: Database, task: string): Promise<boolean> {
  const { rows } = await sql`
    SELECT FROM placements JOIN device_inventories USING (device_id)
    WHERE task_id = ${task} AND until IS NULL AND on_trial LIMIT 1`.execute(db);
  return rows.length > 0;
}

async function shrink(db: Database, id: string, now: Date): Promise<void> {
  await holdBooks(db);
  const task = await lockTask(db, null, id);
  if (!(await isOversized(db, id)) || (await isOnTrialSomewhere(db, id))) return;

  const listed = await readListed(db, id);
  const approved = await readCandidates(db, id);
  const choices = choose(approved.filter((program) => listed.includes(program.id)));
  if (!choices || !fitsIn(choices.reservation, task) || fitsIn(task, choices.reservation)) return;

  await offerPrograms(db, task, choices, now);
  const change = { subject: { type: 'task', id }, details: choices.reservation };
  await recordAudit(db, { ...change, actor: 'program upkeep', action: 'task.shrink' });
  await announce(db, ['programs', 'fleet', 'devices', 'billing']);
}

/** Gives back the stack and memory that were kept for older programs which no device runs now. */
export async function shrinkReservations(db: Database, now: Date): Promise<void> {
  for (const { id } of await oversizedTasks(db).execute()) {
    await db.transaction().execute((transaction) => shrink(transaction, id, now));
  }
}
