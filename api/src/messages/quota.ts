import { DAY_MS } from '@sublet/schemas/durations';
import type { MessageQuota } from '@sublet/schemas/http/messages';
import { DEFAULT_MESSAGE_BYTES_PER_HOUR } from '@sublet/schemas/mqtt/data';
import { sql } from 'kysely';
import { announceChangeTo } from '../fleet/placements/changed.ts';
import type { Database } from '../platform/database.ts';
import { notFound } from '../platform/http/problem.ts';
import { archivedReference, type TenantScope } from '../platform/queries.ts';
import { requireTask } from './read.ts';
import { usedBytes } from './rules/quota.ts';

async function findBusiest(db: Database, task: string, bytesPerHour: number, now: Date) {
  const row = await db
    .selectFrom('message_allowances')
    .select(['device_id', 'spent_until_ms'])
    .where('task_id', '=', task)
    .where('bytes_per_hour', '=', bytesPerHour)
    .orderBy('spent_until_ms', 'desc')
    .limit(1)
    .executeTakeFirst();
  if (!row) return null;
  const used = usedBytes({ bytesPerHour, spentUntilMs: row.spent_until_ms }, now.getTime());
  return used > 0 ? { device: row.device_id, usedBytes: used } : null;
}

function total(column: string) {
  return sql<number>`coalesce(sum(${sql.ref(column)}), 0)::float8`;
}

export async function readQuota(
  db: Database,
  scope: TenantScope,
  task: string,
  now: Date,
): Promise<MessageQuota> {
  const { message_bytes_per_hour } = await requireTask(db, scope, task);
  const bytesPerHour = message_bytes_per_hour ?? DEFAULT_MESSAGE_BYTES_PER_HOUR;
  const lastDay = await db
    .selectFrom('message_counts')
    .select([
      total('stored').as('stored'),
      total('stored_bytes').as('storedBytes'),
      total('dropped_on_devices').as('droppedOnDevices'),
      total('dropped_by_server').as('droppedByServer'),
    ])
    .where('task_id', '=', task)
    .where('hour', '>', new Date(now.getTime() - DAY_MS))
    .executeTakeFirstOrThrow();
  return { bytesPerHour, busiest: await findBusiest(db, task, bytesPerHour, now), lastDay };
}

/** Gives what it was before. */
export async function setQuota(db: Database, id: string, bytesPerHour: number): Promise<number> {
  const task = await db
    .selectFrom('tasks')
    .select(['message_bytes_per_hour', 'archived_at'])
    .where('id', '=', id)
    .forNoKeyUpdate()
    .executeTakeFirst();
  if (!task) throw notFound('task', id);
  if (task.archived_at) throw archivedReference('id', 'task', id);

  const before = task.message_bytes_per_hour ?? DEFAULT_MESSAGE_BYTES_PER_HOUR;
  if (bytesPerHour === before) return before;
  await db
    .updateTable('tasks')
    .set({ message_bytes_per_hour: bytesPerHour })
    .where('id', '=', id)
    .execute();
  await announceChangeTo(db, sql`task_id = ${id}`);
  return before;
}
