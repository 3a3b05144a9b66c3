import type { NewTenant, Tenant, TenantQuery } from '@sublet/schemas/http/tenants';
import { type InferResult, sql, type SqlBool } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { pageById } from '../../platform/http/paging.ts';
import { notFound } from '../../platform/http/problem.ts';
import {
  duplicateId,
  idOrNameContains,
  instantOrNull,
  type TenantScope,
  withinScope,
} from '../../platform/queries.ts';
import { beginOnDefaultPlan } from '../../pricing/default-plan.ts';
import { endPlacements } from '../placements/end.ts';
import { markEnded } from '../standing/change.ts';
import { lockTasks } from '../tasks/locks.ts';
import { eraseSecrets } from '../tasks/revisions.ts';

function selectTenants(db: Database, scope: TenantScope) {
  return db
    .selectFrom('tenants')
    .selectAll()
    .select([
      sql<number>`(
        SELECT count(*)::int FROM tasks WHERE tenant_id = tenants.id AND archived_at IS NULL
      )`.as('task_count'),
      sql<number>`(
        SELECT count(DISTINCT device_id)::int FROM placements JOIN tasks ON tasks.id = task_id
        WHERE tenant_id = tenants.id AND until IS NULL
      )`.as('device_count'),
    ])
    .where(withinScope('tenants.id', scope));
}

function present(row: InferResult<ReturnType<typeof selectTenants>>[number]): Tenant {
  return {
    id: row.id,
    name: row.name,
    currency: row.currency,
    colourIndex: row.colour_index,
    taskCount: row.task_count,
    deviceCount: row.device_count,
    createdAt: row.created_at.toISOString(),
    archivedAt: instantOrNull(row.archived_at),
  };
}

export async function listTenants(db: Database, scope: TenantScope, query: TenantQuery) {
  let matching = selectTenants(db, scope).where(
    'archived_at',
    query.archived ? 'is not' : 'is',
    null,
  );
  if (query.search) matching = matching.where(idOrNameContains(query.search));
  return pageById(matching, query, present);
}

export async function getTenant(db: Database, scope: TenantScope, id: string): Promise<Tenant> {
  const row = await selectTenants(db, scope).where('id', '=', id).executeTakeFirst();
  if (!row) throw notFound('tenant', id);
  return present(row);
}

export async function createTenant(db: Database, tenant: NewTenant, now: Date): Promise<void> {
  const created = await db
    .insertInto('tenants')
    .values({ ...tenant, created_at: now })
    .onConflict((taken) => taken.doNothing())
    .returning('id')
    .executeTakeFirst();
  if (!created) throw duplicateId('tenant', tenant.id);
  await beginOnDefaultPlan(db, tenant.id, tenant.currency);
}

/** Gives the number of placements that this ended. */
export async function archiveTenant(db: Database, id: string, now: Date): Promise<number> {
  await db
    .updateTable('tenants')
    .set({ archived_at: now })
    .where('id', '=', id)
    .where('archived_at', 'is', null)
    .execute();
  await lockTasks(db, sql`tenant_id = ${id}`);
  const ofItsTasks = sql<SqlBool>`task_id IN (SELECT id FROM tasks WHERE tenant_id = ${id})`;
  await eraseSecrets(db, ofItsTasks, now);
  await markEnded(db, ofItsTasks, now);
  const ended = await endPlacements(db, ofItsTasks, now);
  return ended.length;
}

export async function restoreTenant(db: Database, id: string, now: Date): Promise<void> {
  await sql`
    INSERT INTO tenant_absences (tenant_id, since, until)
    SELECT id, archived_at, ${now} FROM tenants WHERE id = ${id} AND archived_at IS NOT NULL`.execute(
    db,
  );
  await db.updateTable('tenants').set({ archived_at: null }).where('id', '=', id).execute();
}
