import { eventType } from '@sublet/schemas/http/webhooks';
import type { Updateable } from 'kysely';
import type { Tables } from '../platform/database.ts';
import { announce } from '../platform/live.ts';
import { emitEvent } from '../webhooks/emit.ts';
import type { Work } from './offers.ts';
import { readRollout } from './read.ts';
import type { RolloutRow } from './tables.ts';

/** Adds to the rollout's history, and tells the webhooks if the kind is one of their events. */
export async function record(work: Work, id: string, kind: string, message: string) {
  const { db, now, actor } = work;
  await db
    .insertInto('rollout_events')
    .values({ rollout_id: id, at: now, kind, message, actor })
    .execute();
  await announce(db, ['rollouts']);

  const event = eventType.safeParse(`rollout.${kind}`);
  if (event.success) await emitEvent(db, event.data, await readRollout(db, id));
}

export function update(
  { db }: Work,
  id: string,
  change: Updateable<Tables['rollouts']>,
): Promise<RolloutRow> {
  return db
    .updateTable('rollouts')
    .set(change)
    .where('id', '=', id)
    .returningAll()
    .executeTakeFirstOrThrow();
}
