import type {
  MessageFilter,
  MessageQuery,
  MessageTopic,
  TaskMessage,
} from '@sublet/schemas/http/messages';
import { sql } from 'kysely';
import type { Database } from '../platform/database.ts';
import { pageNewestFirst } from '../platform/http/paging.ts';
import { notFound } from '../platform/http/problem.ts';
import { type TenantScope, withinScope } from '../platform/queries.ts';
import { textOf } from './rules/payload.ts';
import type { MessageRow } from './tables.ts';

export const MESSAGES_SEARCHED_FOR_TOPICS = 5000;
const MAX_TOPICS = 200;
const MAX_FIELDS_OF_TOPIC = 64;

export async function requireTask(db: Database, scope: TenantScope, id: string) {
  const task = await db
    .selectFrom('tasks')
    .select('message_bytes_per_hour')
    .where('id', '=', id)
    .where(withinScope('tenant_id', scope))
    .executeTakeFirst();
  if (!task) throw notFound('task', id);
  return task;
}

export function presentMessage(row: MessageRow): TaskMessage {
  return {
    number: Number(row.number),
    device: row.device_id,
    kind: row.kind,
    topic: row.topic,
    at: row.at.toISOString(),
    base64: row.payload.toString('base64'),
    text: textOf(row.payload),
    values: row.fields ?? {},
  };
}

/** The caller has checked that the task is the reader's. */
export function matchingMessages(db: Database, task: string, filter: MessageFilter) {
  const { kind, topic, device, from, to, after, before } = filter;
  let matching = db.selectFrom('messages').where('task_id', '=', task);
  if (kind) matching = matching.where('kind', '=', kind);
  if (topic) matching = matching.where('topic', '=', topic);
  if (device) matching = matching.where('device_id', '=', device);
  if (from) matching = matching.where('at', '>=', from);
  if (to) matching = matching.where('at', '<', to);
  if (after !== undefined) matching = matching.where('number', '>', String(after));
  if (before !== undefined) matching = matching.where('number', '<', String(before));
  return matching;
}

export async function listMessages(
  db: Database,
  scope: TenantScope,
  task: string,
  query: MessageQuery,
) {
  await requireTask(db, scope, task);
  const matching = matchingMessages(db, task, query).selectAll().select('number as position');
  return pageNewestFirst(matching, query, presentMessage, 'number');
}

export async function listTopics(db: Database, scope: TenantScope, task: string) {
  await requireTask(db, scope, task);
  const { rows } = await sql<MessageTopic>`
    SELECT topic,
      (array_remove(array_agg(DISTINCT field), NULL))[:${sql.lit(MAX_FIELDS_OF_TOPIC)}] AS fields
    FROM (
      SELECT topic, fields FROM messages WHERE task_id = ${task}
      ORDER BY number DESC LIMIT ${MESSAGES_SEARCHED_FOR_TOPICS}
    ) AS newest
    LEFT JOIN LATERAL jsonb_object_keys(newest.fields) AS field ON true
    WHERE topic IS NOT NULL
    GROUP BY topic ORDER BY topic LIMIT ${MAX_TOPICS}`.execute(db);
  return rows;
}
