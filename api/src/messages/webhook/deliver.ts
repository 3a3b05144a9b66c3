import { type Selectable, sql, type Updateable } from 'kysely';
import type { Database, Tables } from '../../platform/database.ts';
import { pause, repeat } from '../../platform/repeat.ts';
import type { Running, Services } from '../../platform/services.ts';
import { NOT_PUBLIC, post } from '../../webhooks/post.ts';
import { nextAttemptAt } from '../../webhooks/rules/retries.ts';
import { signatureHeaders } from '../../webhooks/rules/signature.ts';
import { openSecret } from '../../webhooks/stored-secret.ts';
import { matchingMessages, presentMessage } from '../read.ts';
import type { MessageRow } from '../tables.ts';

const LOOK_EVERY_MS = 1000;
const CONCURRENT_REQUESTS = 32;
const MAX_BATCH_MESSAGES = 500;
const MAX_BATCH_PAYLOAD_BYTES = 64 * 1024;
/** Longer than a request can last. After it, another process takes over from one that died. */
const LEASE_MS = 30_000;
/** The part of a shutdown's time that requests in flight get. */
const SHUTDOWN_SHARE = 0.5;

const SECRET_LOST = 'The server has lost the signing secret. Save the webhook again for a new one.';

type Sender = Pick<Services, 'db' | 'config' | 'authority'>;
type Endpoint = Selectable<Tables['message_webhooks']>;

/** Those that have waited longest come first. */
async function claimDue(db: Database, most: number, now: Date): Promise<Endpoint[]> {
  const { rows } = await sql<Endpoint>`
    UPDATE message_webhooks SET next_attempt_at = ${new Date(now.getTime() + LEASE_MS)}
    WHERE task_id = ANY(ARRAY(
      SELECT task_id FROM message_webhooks AS endpoint JOIN message_counters USING (task_id)
      WHERE next_attempt_at <= ${now} AND sent_through < last_number
      ORDER BY next_attempt_at LIMIT ${most}
      FOR UPDATE OF endpoint SKIP LOCKED
    ))
    RETURNING *`.execute(db);
  return rows;
}

/** Gives false if the endpoint has been replaced, or another process has moved it on. */
async function record(
  db: Database,
  { task_id, sealed_secret, sent_through }: Endpoint,
  progress: Updateable<Tables['message_webhooks']>,
): Promise<boolean> {
  const { numUpdatedRows } = await db
    .updateTable('message_webhooks')
    .set(progress)
    .where((eb) => eb.and({ task_id, sealed_secret, sent_through }))
    .executeTakeFirstOrThrow();
  return numUpdatedRows > 0n;
}

/** The messages to send, and the number that the endpoint has reached once it has taken them. */
async function nextBatch(db: Database, { task_id, sent_through, trying_through }: Endpoint) {
  const { last_number } = await db
    .selectFrom('message_counters')
    .select('last_number')
    .where('task_id', '=', task_id)
    .executeTakeFirstOrThrow();
  const limit = trying_through ?? last_number;
  const range = { after: Number(sent_through), before: Number(limit) + 1 };
  const waiting = await matchingMessages(db, task_id, range)
    .selectAll()
    .orderBy('number')
    .limit(MAX_BATCH_MESSAGES)
    .execute();

  const rows: MessageRow[] = [];
  let payloadBytes = 0;
  for (const row of waiting) {
    payloadBytes += row.payload.length;
    if (payloadBytes > MAX_BATCH_PAYLOAD_BYTES) break;
    rows.push(row);
  }
  return { rows, through: trying_through ?? rows.at(-1)?.number ?? limit };
}

/** Gives the fault, if there was one. */
async function send(sender: Sender, endpoint: Endpoint, rows: MessageRow[], through: string) {
  const { config, authority } = sender;
  const owner = { table: 'message_webhooks', key: endpoint.task_id } as const;
  const secret = openSecret(authority.secrets, owner, endpoint);
  if (secret === undefined) return SECRET_LOST;

  const body = JSON.stringify({
    type: 'messages',
    timestamp: rows.at(-1)?.at.toISOString(),
    data: { task: endpoint.task_id, messages: rows.map(presentMessage) },
  });
  const headers = signatureHeaders(secret, `${endpoint.id}_${through}`, body, new Date());
  const allowPrivate = config.tenantWebhooksAllowPrivate;
  const { error } = await post({ url: endpoint.url, headers, body, allowPrivate });
  // What a name resolves to on this network is not for a tenant to learn.
  return error?.includes(NOT_PUBLIC) ? 'The URL does not lead to a public address.' : error;
}

async function deliver(sender: Sender, endpoint: Endpoint): Promise<void> {
  const { db } = sender;
  const { rows, through } = await nextBatch(db, endpoint);
  if (!(await record(db, endpoint, { trying_through: through }))) return;

  // Retention may have removed all that waited.
  const error = rows.length > 0 ? await send(sender, endpoint, rows, through) : null;
  const now = new Date();
  const failures = endpoint.failed_attempts + 1;
  const progress =
    error === null
      ? { sent_through: through, trying_through: null, failed_attempts: 0, next_attempt_at: now }
      : { failed_attempts: failures, next_attempt_at: nextAttemptAt(failures, now) };
  await record(db, endpoint, { ...progress, last_attempt_at: now, last_error: error });
}

/** Not on the job queue, where a tenant's slow endpoint would keep alerts and invoices waiting. */
export function startMessageWebhooks(services: Services): Running {
  const { config, db, log } = services;
  const inFlight = new Set<Promise<unknown>>();

  const looking = repeat({ name: 'Sending messages', restMs: LOOK_EVERY_MS, log }, async () => {
    for (const endpoint of await claimDue(db, CONCURRENT_REQUESTS - inFlight.size, new Date())) {
      const delivery: Promise<unknown> = deliver(services, endpoint)
        .catch((error: unknown) => {
          log.error({ err: error, task: endpoint.task_id }, 'Messages were not sent');
        })
        .finally(() => inFlight.delete(delivery));
      inFlight.add(delivery);
    }
  });

  return {
    async stop() {
      await looking.stop();
      const finished = new AbortController();
      void Promise.all(inFlight).then(() => finished.abort());
      await pause(config.shutdownMs * SHUTDOWN_SHARE, finished.signal);
    },
  };
}
