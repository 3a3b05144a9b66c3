import type { TenantPlans } from '@sublet/schemas/http/plans';
import { monthOf } from '@sublet/schemas/months';
import type { Database } from '../../platform/database.ts';
import { invalidField, notFound } from '../../platform/http/problem.ts';
import { type TenantScope, unknownReference, withinScope } from '../../platform/queries.ts';
import { lockBooks } from '../books-lock.ts';
import { lastInvoicedMonth, requireUninvoicedFrom } from '../invoiced-months.ts';
import { requirePlacedTiersPriced } from '../priced-tiers.ts';
import { inForce } from '../rules/plans.ts';

async function readPeriods(db: Database, scope: TenantScope, tenantId: string) {
  const periods = await db
    .selectFrom('tenant_plans')
    .innerJoin('plans', 'plans.id', 'plan_id')
    .select(['from_month as from', 'id', 'name', 'currency'])
    .where('tenant_id', '=', tenantId)
    .where(withinScope('tenant_id', scope))
    .orderBy('from_month')
    .execute();
  // Every tenant has a plan.
  if (periods.length === 0) throw notFound('tenant', tenantId);
  return periods;
}

export async function getTenantPlans(
  db: Database,
  scope: TenantScope,
  tenant: string,
  now: Date,
): Promise<TenantPlans> {
  const periods = await readPeriods(db, scope, tenant);
  const items = periods.map(({ from, id, name }) => ({ from, plan: { id, name } }));
  return {
    items,
    current: inForce(items, monthOf(now)).plan,
    lastInvoicedMonth: await lastInvoicedMonth(db, { tenant }),
  };
}

async function requirePlanIn(db: Database, planId: string, currency: string): Promise<void> {
  const plan = await db
    .selectFrom('plans')
    .select('currency')
    .where('id', '=', planId)
    .executeTakeFirst();
  if (!plan) throw unknownReference('plan', planId);
  if (plan.currency !== currency) {
    throw invalidField('plan', `is in ${plan.currency}, and the tenant is billed in ${currency}`);
  }
}

/** Choosing the plan of the month before takes a change back. */
export async function choosePlan(db: Database, tenant: string, month: string, planId: string) {
  await lockBooks(db);
  const periods = await readPeriods(db, null, tenant);
  await requirePlanIn(db, planId, inForce(periods, month).currency);
  await requireUninvoicedFrom(db, { tenant }, month, 'month');

  await db
    .deleteFrom('tenant_plans')
    .where('tenant_id', '=', tenant)
    .where('from_month', '=', month)
    .execute();
  const before = periods.findLast(({ from }) => from < month);
  if (before?.id !== planId) {
    await db
      .insertInto('tenant_plans')
      .values({ tenant_id: tenant, from_month: month, plan_id: planId })
      .execute();
  }
  await requirePlacedTiersPriced(db, { tenantIds: [tenant], month }, () => 'plan');
}
