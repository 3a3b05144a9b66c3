import type { EventType } from '@sublet/schemas/http/webhooks';
import { sql } from 'kysely';
import { z } from 'zod';
import type { Database } from '../platform/database.ts';
import { enqueue } from '../platform/jobs/queue.ts';
import { announce } from '../platform/live.ts';

const payload = z.object({ id: z.uuid() });
export const deliverJob = { name: 'deliver_webhook', payload };
/**
 * Moves a new delivery to the named queue. Workers keep updating that queue's row, so joining it
 * from a repeatable-read transaction, such as an invoice's, would fail the transaction.
 */
export const handOverJob = { name: 'hand_over_webhook', payload };

/** A named queue runs one job at a time, so webhooks never take every worker from mail. */
export async function scheduleDelivery(db: Database, id: string, at: Date): Promise<void> {
  await sql`
    SELECT FROM graphile_worker.add_job(
      ${deliverJob.name}, ${JSON.stringify({ id })}::json,
      queue_name => 'webhooks', run_at => ${at}, job_key => ${`webhook:${id}`}
    )`.execute(db);
  await announce(db, ['webhooks']);
}

export async function queueDelivery(
  db: Database,
  webhookId: string,
  type: EventType | 'test',
  data: object,
) {
  const now = new Date();
  const body = JSON.stringify({ type, timestamp: now.toISOString(), data });
  const delivery = await db
    .insertInto('webhook_deliveries')
    .values({ webhook_id: webhookId, type, body, next_attempt_at: now })
    .returningAll()
    .executeTakeFirstOrThrow();
  await enqueue(db, handOverJob, { id: delivery.id });
  await announce(db, ['webhooks']);
  return delivery;
}

/** Call it in the transaction that makes the change: the event then exists only if that commits. */
export async function emitEvent(db: Database, type: EventType, data: object): Promise<void> {
  const listeners = await db
    .selectFrom('webhooks')
    .select('id')
    .where('enabled', '=', true)
    .where(sql<boolean>`${type} = ANY(events)`)
    // An endpoint being deleted just now must not fail the caller's change.
    .forKeyShare()
    .execute();
  for (const { id } of listeners) await queueDelivery(db, id, type, data);
}
