import { randomUUID } from 'node:crypto';
import {
  MAX_WEBHOOKS,
  type NewWebhook,
  type Webhook,
  type WebhookChange,
} from '@sublet/schemas/http/webhooks';
import { type Selectable, sql, type Updateable } from 'kysely';
import type { Secrets } from '../pki/secrets.ts';
import type { Config } from '../platform/config.ts';
import type { Database, Tables } from '../platform/database.ts';
import { notFound, Problem } from '../platform/http/problem.ts';
import type { Services } from '../platform/services.ts';
import { checkUrl } from './check-url.ts';
import { NOT_PUBLIC } from './post.ts';
import { createSecret } from './rules/signature.ts';
import { sealSecret } from './stored-secret.ts';

function present(row: Selectable<Tables['webhooks']>): Webhook {
  const { id, url, events, enabled } = row;
  return { id, url, events, enabled, createdAt: row.created_at.toISOString() };
}

export async function listWebhooks(db: Database): Promise<Webhook[]> {
  const rows = await db.selectFrom('webhooks').selectAll().orderBy('created_at').execute();
  return rows.map(present);
}

export async function getWebhook(db: Database, id: string): Promise<Webhook> {
  const row = await db.selectFrom('webhooks').selectAll().where('id', '=', id).executeTakeFirst();
  if (!row) throw notFound('webhook', id);
  return present(row);
}

export async function addWebhook(
  db: Database,
  fields: NewWebhook,
  { config, authority }: Services,
) {
  checkUrl(fields.url, config.webhooksAllowPrivate, NOT_PUBLIC);
  await sql`SELECT pg_advisory_xact_lock(hashtext('add webhook'))`.execute(db);
  if ((await listWebhooks(db)).length >= MAX_WEBHOOKS) {
    throw new Problem(409, `There are ${MAX_WEBHOOKS} webhooks, the most there can be.`);
  }
  const [id, secret] = [randomUUID(), createSecret()];
  const stored = sealSecret(authority.secrets, { table: 'webhooks', key: id }, secret);
  const row = await db
    .insertInto('webhooks')
    .values({ id, ...fields, ...stored })
    .returningAll()
    .executeTakeFirstOrThrow();
  return { ...present(row), secret };
}

/** Any attention from a person also ends the endpoint's rest after a timeout. */
async function update(db: Database, id: string, change: Updateable<Tables['webhooks']>) {
  const row = await db
    .updateTable('webhooks')
    .set({ ...change, resting_until: null })
    .where('id', '=', id)
    .returningAll()
    .executeTakeFirst();
  if (!row) throw notFound('webhook', id);
  return present(row);
}

export function changeWebhook(db: Database, id: string, change: WebhookChange, config: Config) {
  if (change.url !== undefined) checkUrl(change.url, config.webhooksAllowPrivate, NOT_PUBLIC);
  return update(db, id, change);
}

export async function replaceSecret(db: Database, id: string, secrets: Secrets) {
  const secret = createSecret();
  // A path may spell the id in capitals.
  const stored = sealSecret(secrets, { table: 'webhooks', key: id.toLowerCase() }, secret);
  return { ...(await update(db, id, stored)), secret };
}

/** Readies an endpoint for something that a person sends by hand. */
export async function wakeWebhook(db: Database, id: string): Promise<void> {
  const { enabled } = await update(db, id, {});
  if (!enabled) throw new Problem(409, 'This webhook is paused. Resume it first.');
}

export async function deleteWebhook(db: Database, id: string): Promise<Webhook> {
  const row = await db
    .deleteFrom('webhooks')
    .where('id', '=', id)
    .returningAll()
    .executeTakeFirst();
  if (!row) throw notFound('webhook', id);
  return present(row);
}
