import { MAX_OPEN_REQUESTS, type NewRequest } from '@sublet/schemas/http/requests';
import { monthOf } from '@sublet/schemas/months';
import { sql } from 'kysely';
import { requireTier } from '../../fleet/tasks/change.ts';
import type { Database } from '../../platform/database.ts';
import type { Actor } from '../../platform/http/actor.ts';
import { conflict, invalidField } from '../../platform/http/problem.ts';
import { archivedReference, unknownReference, withinScope } from '../../platform/queries.ts';
import { requireTierPriced } from '../../pricing/priced-tiers.ts';
import { listRequests } from './read.ts';

interface OwnTask {
  id: string;
  tenant: string;
  tier: string;
}

async function readOwnTask(db: Database, actor: Actor, id: string): Promise<OwnTask> {
  const task = await db
    .selectFrom('tasks')
    .innerJoin('tenants', 'tenants.id', 'tenant_id')
    .select(['tasks.id', 'tenant_id as tenant', 'tier_id as tier'])
    .select(['tasks.archived_at', 'tenants.archived_at as tenant_archived_at'])
    .where('tasks.id', '=', id)
    .where(withinScope('tenant_id', actor.tenantId))
    .executeTakeFirst();
  if (!task) throw unknownReference('task', id);
  if (task.tenant_archived_at) throw archivedReference('task', 'its tenant', task.tenant);
  if (task.archived_at) throw archivedReference('task', 'task', id);
  return task;
}

async function checkTier(db: Database, task: OwnTask, tier: string, now: Date): Promise<void> {
  await requireTier(db, tier);
  if (tier === task.tier) throw conflict('tier', `"${task.id}" is in that tier already`);
  await requireTierPriced(db, { tenant: task.tenant, tier, from: monthOf(now) }, 'tier');
}

async function checkFleet(db: Database, task: OwnTask, fleet: string): Promise<void> {
  const open = await db
    .selectFrom('fleets')
    .select('id')
    .where((eb) => eb.and({ id: fleet, open_to_requests: true }))
    .executeTakeFirst();
  // The same words for a closed fleet and a missing one: a tenant is not told which exist.
  if (!open) throw invalidField('fleet', `no fleet "${fleet}" is open to requests`);

  const standing = await db
    .selectFrom('standing_placements')
    .select('id')
    .where((eb) => eb.and({ task_id: task.id, fleet_id: fleet }))
    .where('ended_at', 'is', null)
    .executeTakeFirst();
  if (standing) throw conflict('fleet', `"${task.id}" already has a place on that whole fleet`);
}

async function checkOpenRequests(db: Database, task: OwnTask, request: NewRequest): Promise<void> {
  // One of a tenant's requests at a time, so that a race cannot pass these limits.
  await sql`SELECT pg_advisory_xact_lock(hashtext('sublet:requests'), hashtext(${task.tenant}))`.execute(
    db,
  );
  const open = await listRequests(db, task.tenant, { state: 'open', limit: MAX_OPEN_REQUESTS });
  if (open.total >= MAX_OPEN_REQUESTS) {
    throw conflict('task', `${open.total} requests are open, the most allowed; withdraw one first`);
  }

  const alike = open.items.filter((other) => other.task === task.id && other.kind === request.kind);
  if (request.kind === 'tier' && alike.length > 0) {
    throw conflict('tier', `"${task.id}" has an open request for a tier; withdraw it first`);
  }
  if (request.kind === 'place' && alike.some(({ target }) => target === request.fleet)) {
    throw conflict('fleet', `"${task.id}" has an open request for that fleet; withdraw it first`);
  }
}

/** Gives the new request's id. */
export async function makeRequest(db: Database, actor: Actor, request: NewRequest, now: Date) {
  const task = await readOwnTask(db, actor, request.task);
  if (request.kind === 'tier') await checkTier(db, task, request.tier, now);
  else await checkFleet(db, task, request.fleet);
  await checkOpenRequests(db, task, request);

  const target =
    request.kind === 'tier'
      ? { target_id: request.tier }
      : { target_id: request.fleet, device_count: request.devices };
  const { id } = await db
    .insertInto('tenant_requests')
    .values({
      task_id: task.id,
      kind: request.kind,
      ...target,
      note: request.note,
      created_at: now,
      created_by: actor.label,
    })
    .returning('id')
    .executeTakeFirstOrThrow();
  return id;
}
