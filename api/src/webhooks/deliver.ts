import { MINUTE_MS } from '@sublet/schemas/durations';
import type { Updateable } from 'kysely';
import type { Database, Tables } from '../platform/database.ts';
import { type Task, taskFor } from '../platform/jobs/queue.ts';
import { announce } from '../platform/live.ts';
import type { Services } from '../platform/services.ts';
import { deliverJob, handOverJob, scheduleDelivery } from './emit.ts';
import { type Outcome, post } from './post.ts';
import { nextAttemptAt } from './rules/retries.ts';
import { signatureHeaders } from './rules/signature.ts';
import { openSecret } from './stored-secret.ts';

/** So an endpoint that hangs keeps the others waiting once a minute, not once an event. */
const REST_AFTER_TIMEOUT_MS = MINUTE_MS;

const SECRET_LOST: Outcome = {
  status: null,
  answer: null,
  error:
    'secrets.key does not open the signing secret. Put back the old file, or replace the secret.',
  timedOut: false,
};

type Sender = Pick<Services, 'db' | 'config' | 'authority'>;
type Progress = Updateable<Tables['webhook_deliveries']>;

function progressAfter(outcome: Outcome, attempts: number, now: Date): Progress {
  const retryAt = outcome.error === null ? null : nextAttemptAt(attempts, now);
  const endState = outcome.error === null ? 'delivered' : 'failed';
  return {
    state: retryAt ? 'queued' : endState,
    attempts,
    next_attempt_at: retryAt,
    last_attempt_at: now,
    last_status: outcome.status,
    last_answer: outcome.answer,
    last_error: outcome.error,
  };
}

async function record(db: Database, id: string, progress: Progress): Promise<void> {
  await db.transaction().execute(async (trx) => {
    const saved = await trx
      .updateTable('webhook_deliveries')
      .set(progress)
      .where((eb) => eb.and({ id, state: 'queued' }))
      .returning('next_attempt_at')
      .executeTakeFirst();
    if (saved?.next_attempt_at) await scheduleDelivery(trx, id, saved.next_attempt_at);
    else await announce(trx, ['webhooks']);
  });
}

/** Makes one attempt, and schedules the next if it fails. No transaction waits on the endpoint. */
export async function deliverWebhook(sender: Sender, id: string, now: Date): Promise<void> {
  const { db, config, authority } = sender;
  const due = await db
    .selectFrom('webhook_deliveries as delivery')
    .innerJoin('webhooks', 'webhooks.id', 'webhook_id')
    .select(['webhook_id', 'body', 'attempts', 'url', 'enabled', 'resting_until'])
    .select(['secret', 'sealed_secret'])
    .where('delivery.id', '=', id)
    .where('state', '=', 'queued')
    .executeTakeFirst();
  if (!due) return;

  const { url, body, resting_until } = due;
  if (!due.enabled) {
    const last_error = 'The endpoint was paused.';
    return record(db, id, { state: 'failed', next_attempt_at: null, last_error });
  }
  if (resting_until && resting_until > now) {
    return record(db, id, { next_attempt_at: resting_until });
  }

  const secret = openSecret(authority.secrets, { table: 'webhooks', key: due.webhook_id }, due);
  if (secret === undefined) {
    return record(db, id, progressAfter(SECRET_LOST, due.attempts + 1, now));
  }

  const headers = signatureHeaders(secret, id, body, now);
  const outcome = await post({ url, headers, body, allowPrivate: config.webhooksAllowPrivate });
  if (outcome.timedOut) {
    await db
      .updateTable('webhooks')
      .set({ resting_until: new Date(now.getTime() + REST_AFTER_TIMEOUT_MS) })
      .where((eb) => eb.and({ id: due.webhook_id, url }))
      .execute();
  }
  await record(db, id, progressAfter(outcome, due.attempts + 1, now));
}

export function webhookTasks(sender: Sender): Task[] {
  return [
    taskFor(handOverJob, ({ id }) => scheduleDelivery(sender.db, id, new Date())),
    taskFor(deliverJob, ({ id }) => deliverWebhook(sender, id, new Date())),
  ];
}
