import type { Database } from '../platform/database.ts';
import { isAnyOf } from '../platform/queries.ts';
import type { Plan, PlanHistory } from './rules/plans.ts';

export async function readPlans(db: Database, ids: string[]): Promise<Map<string, Plan>> {
  const rows = await db
    .selectFrom('plans')
    .innerJoin('plan_versions', 'plan_versions.plan_id', 'plans.id')
    .select(['id', 'name', 'from_month', 'terms'])
    .where(isAnyOf('id', ids))
    .orderBy('from_month')
    .execute();

  const plans = new Map<string, Plan>();
  for (const { id, name, from_month, terms } of rows) {
    const plan = plans.get(id) ?? { id, name, versions: [] };
    plan.versions.push({ from: from_month, terms });
    plans.set(id, plan);
  }
  return plans;
}

/** The plans that each tenant has been on, or will be. */
export async function readPlanHistories(db: Database, tenantIds: string[]) {
  const rows = await db
    .selectFrom('tenant_plans')
    .selectAll()
    .where(isAnyOf('tenant_id', tenantIds))
    .orderBy('from_month')
    .execute();
  const plans = await readPlans(db, [...new Set(rows.map((row) => row.plan_id))]);

  const histories = new Map<string, PlanHistory>();
  for (const { tenant_id, from_month, plan_id } of rows) {
    const plan = plans.get(plan_id);
    const earlier = histories.get(tenant_id) ?? [];
    if (plan) histories.set(tenant_id, [...earlier, { from: from_month, plan }]);
  }
  return histories;
}
