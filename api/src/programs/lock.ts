import type { Database } from '../platform/database.ts';
import { notFound } from '../platform/http/problem.ts';
import { archivedReference, type TenantScope, withinScope } from '../platform/queries.ts';

export type LockedTask = Awaited<ReturnType<typeof lockTask>>;

/** A task's programs change only under its lock. Hold the books first if its sizes may change. */
export async function lockTask(db: Database, scope: TenantScope, id: string) {
  const task = await db
    .selectFrom('tasks')
    .innerJoin('tenants', 'tenants.id', 'tenant_id')
    .select(['tasks.id', 'tenant_id as tenant'])
    .select(['stack_bytes as stackBytes', 'memory_bytes as memoryBytes', 'code_bytes as codeBytes'])
    .select(['tasks.archived_at as archivedAt', 'tenants.archived_at as tenantArchivedAt'])
    .where('tasks.id', '=', id)
    .where(withinScope('tenant_id', scope))
    .forNoKeyUpdate('tasks')
    .executeTakeFirst();
  if (!task) throw notFound('task', id);
  return task;
}

export function requireActive(task: LockedTask): void {
  if (task.tenantArchivedAt) throw archivedReference('task', 'its tenant', task.tenant);
  if (task.archivedAt) throw archivedReference('task', 'task', task.id);
}
