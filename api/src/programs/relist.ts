// A fallback, a return or a newcomer can bring back an image whose program has left the list.

import { sql } from 'kysely';
import type { Logger } from 'pino';
import { recordAudit } from '../platform/audit.ts';
import type { Database } from '../platform/database.ts';
import { announce } from '../platform/live.ts';
import { holdBooks } from '../pricing/books-lock.ts';
import { lockTask } from './lock.ts';
import { offerPrograms, programsOfStranded, readCandidates, readListed } from './offer.ts';
import { chooseAgain } from './rules/choices.ts';

interface Missed {
  task: string;
  program: string;
}

/** Older approved programs, newest first, in images that hold no listed one of their task. */
async function findMissed(db: Database): Promise<Missed[]> {
  const { rows } = await sql<Missed>`
    SELECT task_id AS task, held_id AS program
    FROM ${programsOfStranded} JOIN task_programs USING (task_id)
    WHERE NOT EXISTS (
      SELECT FROM image_programs
      WHERE image_digest = stranded.image_digest AND program_id = ANY (program_ids)
    ) AND EXISTS (
      SELECT FROM programs AS held JOIN programs AS newest ON newest.id = program_ids[1]
      WHERE held.id = held_id AND held.task_id = stranded.task_id AND held.status = 'approved'
        AND held.child_name IS NULL AND held.precedence < newest.precedence)
    GROUP BY task_id, held_id
    ORDER BY (SELECT precedence FROM programs WHERE id = held_id) DESC`.execute(db);
  return rows;
}

async function relist(db: Database, { task: id, program }: Missed, now: Date): Promise<void> {
  await holdBooks(db);
  const task = await lockTask(db, null, id);
  const listed = await readListed(db, id);
  const choices = chooseAgain(await readCandidates(db, id), listed, program, task);
  if (!choices) return;

  await offerPrograms(db, task, choices, now);
  const change = { subject: { type: 'task', id }, details: { program, ...choices.reservation } };
  await recordAudit(db, { ...change, actor: 'program upkeep', action: 'task.relist' });
  await announce(db, ['programs', 'fleet', 'devices', 'billing']);
}

/** One that does not fit the task's devices is refused as an approval would be, and waits. */
export async function relistPrograms(db: Database, now: Date, log?: Logger): Promise<void> {
  for (const missed of await findMissed(db)) {
    await db
      .transaction()
      .execute((transaction) => relist(transaction, missed, now))
      .catch((error: unknown) => {
        log?.warn({ err: error, ...missed }, 'A program that devices need was not listed again');
      });
  }
}
