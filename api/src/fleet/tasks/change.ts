import { isDeepStrictEqual } from 'node:util';
import type { NewTask, TaskChange } from '@sublet/schemas/http/tasks';
import { monthOf } from '@sublet/schemas/months';
import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { notFound } from '../../platform/http/problem.ts';
import { archivedReference, duplicateId, unknownReference } from '../../platform/queries.ts';
import { holdBooks } from '../../pricing/books-lock.ts';
import { requireTierPriced } from '../../pricing/priced-tiers.ts';
import { requireFit } from '../placements/capacity.ts';
import { announceChangeTo } from '../placements/changed.ts';
import { endPlacements } from '../placements/end.ts';
import { markEnded } from '../standing/change.ts';
import { requireRoomForPrograms } from './program-sizes.ts';
import { eraseSecrets, recordRevision } from './revisions.ts';

export async function requireTier(db: Database, id: string): Promise<void> {
  const tier = await db.selectFrom('tiers').select('id').where('id', '=', id).executeTakeFirst();
  if (!tier) throw unknownReference('tier', id);
}

export async function createTask(db: Database, task: NewTask, now: Date): Promise<void> {
  const tenant = await db
    .selectFrom('tenants')
    .select('archived_at')
    .where('id', '=', task.tenant)
    .forShare()
    .executeTakeFirst();
  if (!tenant) throw unknownReference('tenant', task.tenant);
  if (tenant.archived_at) throw archivedReference('tenant', 'tenant', task.tenant);
  await requireTier(db, task.tier);

  const created = await db
    .insertInto('tasks')
    .values({
      id: task.id,
      tenant_id: task.tenant,
      tier_id: task.tier,
      stack_bytes: task.stackBytes ?? 0,
      memory_bytes: task.memoryBytes ?? 0,
      code_bytes: task.codeBytes ?? 0,
      created_at: now,
    })
    .onConflict((taken) => taken.doNothing())
    .returning('id')
    .executeTakeFirst();
  if (!created) throw duplicateId('task', task.id);
  await recordRevision(db, task.id, now);
}

/** Gives what the task was before. */
export async function changeTask(db: Database, id: string, change: TaskChange, now: Date) {
  await holdBooks(db);
  const task = await db
    .selectFrom('tasks')
    .select([
      'tier_id as tier',
      'stack_bytes as stackBytes',
      'memory_bytes as memoryBytes',
      'code_bytes as codeBytes',
      'tenant_id',
      'archived_at',
    ])
    .where('id', '=', id)
    .forNoKeyUpdate()
    .executeTakeFirst();
  if (!task) throw notFound('task', id);
  const { tenant_id: tenant, archived_at, ...before } = task;
  if (archived_at) throw archivedReference('id', 'task', id);

  const after = { ...before, ...change };
  if (isDeepStrictEqual(after, before)) return before;
  await requireTier(db, after.tier);
  await requireRoomForPrograms(db, id, change);

  await db
    .updateTable('tasks')
    .set({
      tier_id: after.tier,
      stack_bytes: after.stackBytes,
      memory_bytes: after.memoryBytes,
      code_bytes: after.codeBytes,
    })
    .where('id', '=', id)
    .execute();
  await recordRevision(db, id, now);

  const deviceIds = await announceChangeTo(db, sql`task_id = ${id}`);
  if (deviceIds.length > 0 && after.tier !== before.tier) {
    await requireTierPriced(db, { tenant, tier: after.tier, from: monthOf(now) }, 'tier');
  }
  const sizes = ['memoryBytes', 'stackBytes'] as const;
  const grown = sizes.find((size) => after[size] > before[size]);
  const atFault = grown ?? (after.tier === before.tier ? undefined : 'tier');
  if (atFault) await requireFit(db, deviceIds, atFault, id);
  return before;
}

/** Gives the number of placements that this ended. */
export async function archiveTask(db: Database, id: string, now: Date): Promise<number> {
  await db
    .updateTable('tasks')
    .set({ archived_at: now })
    .where('id', '=', id)
    .where('archived_at', 'is', null)
    .execute();
  await eraseSecrets(db, sql`task_id = ${id}`, now);
  await markEnded(db, sql`task_id = ${id}`, now);
  const ended = await endPlacements(db, sql`task_id = ${id}`, now);
  return ended.length;
}
