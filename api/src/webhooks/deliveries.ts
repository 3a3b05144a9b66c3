import type { PageQuery } from '@sublet/schemas/http/common';
import type { WebhookDelivery } from '@sublet/schemas/http/webhooks';
import type { Selectable } from 'kysely';
import type { Database, Tables } from '../platform/database.ts';
import { pageNewestFirst } from '../platform/http/paging.ts';
import { notFound } from '../platform/http/problem.ts';
import { instantOrNull } from '../platform/queries.ts';
import { queueDelivery, scheduleDelivery } from './emit.ts';
import { getWebhook, wakeWebhook } from './endpoints.ts';

function present(row: Selectable<Tables['webhook_deliveries']>): WebhookDelivery {
  return {
    id: row.id,
    type: row.type,
    body: row.body,
    state: row.state,
    attempts: row.attempts,
    createdAt: row.created_at.toISOString(),
    nextAttemptAt: instantOrNull(row.next_attempt_at),
    lastAttemptAt: instantOrNull(row.last_attempt_at),
    lastStatus: row.last_status,
    lastAnswer: row.last_answer,
    lastError: row.last_error,
  };
}

export async function listDeliveries(db: Database, webhookId: string, query: PageQuery) {
  await getWebhook(db, webhookId);
  const deliveries = db.selectFrom('webhook_deliveries').selectAll();
  return pageNewestFirst(deliveries.where('webhook_id', '=', webhookId), query, present);
}

export async function sendTest(db: Database, webhookId: string): Promise<WebhookDelivery> {
  await wakeWebhook(db, webhookId);
  return present(await queueDelivery(db, webhookId, 'test', { webhook: webhookId }));
}

export async function sendAgain(db: Database, webhookId: string, id: string, now: Date) {
  await wakeWebhook(db, webhookId);
  const row = await db
    .updateTable('webhook_deliveries')
    .set({ state: 'queued', next_attempt_at: now })
    .where((eb) => eb.and({ id, webhook_id: webhookId }))
    .returningAll()
    .executeTakeFirst();
  if (!row) throw notFound('delivery', id);
  await scheduleDelivery(db, row.id, now);
  return present(row);
}
