import type { MessageWebhook } from '@sublet/schemas/http/messages';
import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { Problem } from '../../platform/http/problem.ts';
import { instantOrNull, type TenantScope } from '../../platform/queries.ts';
import type { Services } from '../../platform/services.ts';
import { checkUrl } from '../../webhooks/check-url.ts';
import { createSecret } from '../../webhooks/rules/signature.ts';
import { sealSecret } from '../../webhooks/stored-secret.ts';
import { requireTask } from '../read.ts';

function lastNumberOf(task: string) {
  return sql<string>`coalesce((SELECT last_number FROM message_counters WHERE task_id = ${task}), 0)`;
}

export async function findWebhook(
  db: Database,
  scope: TenantScope,
  task: string,
): Promise<MessageWebhook | null> {
  await requireTask(db, scope, task);
  const row = await db
    .selectFrom('message_webhooks')
    .selectAll()
    .select(lastNumberOf(task).as('last_number'))
    .where('task_id', '=', task)
    .executeTakeFirst();
  if (!row) return null;

  const stateIfFailing = row.next_attempt_at ? 'retrying' : 'stopped';
  return {
    url: row.url,
    state: row.failed_attempts > 0 ? stateIfFailing : 'working',
    waiting: Number(row.last_number) - Number(row.sent_through),
    lastAttemptAt: instantOrNull(row.last_attempt_at),
    lastError: row.last_error,
    retryAt: row.failed_attempts > 0 ? instantOrNull(row.next_attempt_at) : null,
  };
}

async function getWebhook(db: Database, scope: TenantScope, task: string) {
  const webhook = await findWebhook(db, scope, task);
  if (!webhook) throw new Problem(404, `The task "${task}" has no webhook.`);
  return webhook;
}

/** A new endpoint gets what arrives from now on. One that replaces another takes over its place. */
export async function setWebhook(
  db: Database,
  scope: TenantScope,
  task: string,
  { url, services, now }: { url: string; services: Services; now: Date },
) {
  await requireTask(db, scope, task);
  checkUrl(url, services.config.tenantWebhooksAllowPrivate, 'is not a public address');
  const secret = createSecret();
  const owner = { table: 'message_webhooks', key: task } as const;
  const stored = sealSecret(services.authority.secrets, owner, secret);
  const fresh = { url, ...stored, failed_attempts: 0, next_attempt_at: now, last_error: null };
  await db
    .insertInto('message_webhooks')
    .values({ ...fresh, task_id: task, sent_through: lastNumberOf(task) })
    .onConflict((taken) => taken.column('task_id').doUpdateSet(fresh))
    .execute();
  return { ...(await getWebhook(db, scope, task)), secret };
}

export async function retryWebhook(db: Database, scope: TenantScope, task: string, now: Date) {
  await requireTask(db, scope, task);
  await db
    .updateTable('message_webhooks')
    .set({ failed_attempts: 0, next_attempt_at: now })
    .where('task_id', '=', task)
    .where('failed_attempts', '>', 0)
    .execute();
  return getWebhook(db, scope, task);
}

export async function deleteWebhook(db: Database, scope: TenantScope, task: string) {
  await getWebhook(db, scope, task);
  await db.deleteFrom('message_webhooks').where('task_id', '=', task).execute();
}
