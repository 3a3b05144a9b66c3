import { type RawBuilder, sql, type SqlBool } from 'kysely';
import type { Database } from '../platform/database.ts';
import { notFound } from '../platform/http/problem.ts';
import type { TenantScope } from '../platform/queries.ts';

/** A condition on `plans`. A tenant sees its own plans, and those offered in its currency. */
export function isPlanVisible(scope: TenantScope): RawBuilder<SqlBool> {
  if (scope === null) return sql`true`;
  return sql`(
    plans.id IN (SELECT plan_id FROM tenant_plans WHERE tenant_id = ${scope})
    OR (plans.offered AND plans.currency = (SELECT currency FROM tenants WHERE id = ${scope}))
  )`;
}

export async function requirePlanVisible(db: Database, scope: TenantScope, planId: string) {
  const plan = await db
    .selectFrom('plans')
    .selectAll()
    .where('id', '=', planId)
    .where(isPlanVisible(scope))
    .executeTakeFirst();
  if (!plan) throw notFound('plan', planId);
  return plan;
}
