import { sql } from 'kysely';
import { announceChangeTo } from '../fleet/placements/changed.ts';
import { lockTasks } from '../fleet/tasks/locks.ts';
import { announce } from '../platform/live.ts';
import { repeat } from '../platform/repeat.ts';
import type { Running, Services } from '../platform/services.ts';
import { tryOtherKeys } from './device-keys.ts';
import { decryptValue } from './encryption.ts';

const UPKEEP_EVERY_MS = 5000;

/** Sends the secrets that were held back, once the right secrets.key is in place again. */
export async function sendHeldBack({
  db: pool,
  authority,
}: Pick<Services, 'db' | 'authority'>): Promise<void> {
  const heldBack = await pool
    .selectFrom('task_secrets')
    .selectAll()
    .where('held_back', '=', true)
    .execute();
  const readable = heldBack.filter((row) => decryptValue(authority.secrets, row));

  for (const task of new Set(readable.map((row) => row.task_id))) {
    await pool.transaction().execute(async (db) => {
      await lockTasks(db, sql`id = ${task}`);
      await sql`UPDATE task_secrets SET held_back = false WHERE task_id = ${task}`.execute(db);
      await announceChangeTo(db, sql`task_id = ${task}`);
      await announce(db, ['fleet', 'devices']);
    });
  }
}

export function startSecretsUpkeep(services: Services): Running {
  const { db, log } = services;
  return repeat({ name: 'Delivering secrets', restMs: UPKEEP_EVERY_MS, log }, async () => {
    await sendHeldBack(services);
    await tryOtherKeys(db);
  });
}
