import type { Plan, PlanDetail, PlanQuery } from '@sublet/schemas/http/plans';
import { monthOf } from '@sublet/schemas/months';
import { type InferResult, sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { pageById } from '../../platform/http/paging.ts';
import { notFound } from '../../platform/http/problem.ts';
import { idOrNameContains, type TenantScope, withinScope } from '../../platform/queries.ts';
import { lastMonthAmong } from '../invoiced-months.ts';
import { readPlans } from '../plan-history.ts';
import { isPlanVisible } from '../visibility.ts';

function selectPlans(db: Database, scope: TenantScope, now: Date) {
  const tenantCount = sql<number>`(
    SELECT count(*)::int FROM (
      SELECT DISTINCT ON (tenant_id) plan_id FROM tenant_plans JOIN tenants ON id = tenant_id
      WHERE from_month <= ${monthOf(now)} AND archived_at IS NULL
      ORDER BY tenant_id, from_month DESC
    ) AS present WHERE plan_id = plans.id
  )`;
  // Neither figure may tell a tenant about the others.
  return db
    .selectFrom('plans')
    .selectAll()
    .select([
      (scope === null ? tenantCount : sql<number | null>`NULL::int`).as('tenant_count'),
      lastMonthAmong(sql`plan_id = plans.id AND ${withinScope('tenant_id', scope)}`).as('invoiced'),
    ])
    .where(isPlanVisible(scope));
}

function present(row: InferResult<ReturnType<typeof selectPlans>>[number]): Plan {
  return {
    id: row.id,
    name: row.name,
    currency: row.currency,
    isDefault: row.is_default,
    offered: row.offered,
    tenantCount: row.tenant_count,
    lastInvoicedMonth: row.invoiced,
    createdAt: row.created_at.toISOString(),
  };
}

export async function listPlans(db: Database, scope: TenantScope, query: PlanQuery, now: Date) {
  let matching = selectPlans(db, scope, now);
  if (query.currency) matching = matching.where('currency', '=', query.currency);
  if (query.search) matching = matching.where(idOrNameContains(query.search));
  return pageById(matching, query, present);
}

export async function getPlan(
  db: Database,
  scope: TenantScope,
  id: string,
  now: Date,
): Promise<PlanDetail> {
  const row = await selectPlans(db, scope, now).where('id', '=', id).executeTakeFirst();
  const versions = (await readPlans(db, [id])).get(id)?.versions;
  if (!row || !versions) throw notFound('plan', id);
  return { ...present(row), versions };
}
