import type { NewPlan } from '@sublet/schemas/http/plans';
import type { Terms } from '@sublet/schemas/http/prices';
import { FIRST_MONTH } from '@sublet/schemas/months';
import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { conflict, notFound } from '../../platform/http/problem.ts';
import { lockBooks } from '../books-lock.ts';
import { checkTerms } from '../check-terms.ts';
import { requireUninvoicedFrom } from '../invoiced-months.ts';
import { requirePlacedTiersPriced } from '../priced-tiers.ts';
import { requirePlanVisible } from '../visibility.ts';

async function lockPlan(db: Database, id: string) {
  await lockBooks(db);
  return requirePlanVisible(db, null, id);
}

/** The tenants that were, are or will be on the plan. */
async function tenantsOf(db: Database, planId: string): Promise<string[]> {
  const rows = await db
    .selectFrom('tenant_plans')
    .select('tenant_id')
    .distinct()
    .where('plan_id', '=', planId)
    .execute();
  return rows.map((row) => row.tenant_id);
}

async function storeVersion(db: Database, planId: string, month: string, terms: Terms) {
  const stored = { terms: JSON.stringify(terms) };
  await db
    .insertInto('plan_versions')
    .values({ plan_id: planId, from_month: month, ...stored })
    .onConflict((taken) => taken.columns(['plan_id', 'from_month']).doUpdateSet(stored))
    .execute();
}

export async function createPlan(db: Database, { terms, ...plan }: NewPlan, now: Date) {
  await lockBooks(db);
  await checkTerms(db, terms, plan.currency);

  const created = await db
    .insertInto('plans')
    .values({ ...plan, created_at: now })
    .onConflict((taken) => taken.doNothing())
    .returning('id')
    .executeTakeFirst();
  if (!created) throw conflict('id', `there is already a plan "${plan.id}"`);
  await storeVersion(db, plan.id, FIRST_MONTH, terms);
}

export async function changePlan(
  db: Database,
  id: string,
  change: { name?: string; offered?: boolean },
) {
  await lockPlan(db, id);
  await db.updateTable('plans').set(change).where('id', '=', id).execute();
}

export async function putVersion(db: Database, id: string, month: string, terms: Terms) {
  const { currency } = await lockPlan(db, id);
  await checkTerms(db, terms, currency);
  await requireUninvoicedFrom(db, { plan: id }, month, 'month');

  await storeVersion(db, id, month, terms);
  const change = { tenantIds: await tenantsOf(db, id), month };
  await requirePlacedTiersPriced(db, change, (tier) => `terms.ticks.${tier}`);
}

/** The version before it then lasts longer. Gives the terms that were removed. */
export async function deleteVersion(db: Database, id: string, month: string): Promise<Terms> {
  await lockPlan(db, id);
  if (month === FIRST_MONTH) throw conflict('month', "a plan's first version cannot be removed");

  const removed = await db
    .deleteFrom('plan_versions')
    .where('plan_id', '=', id)
    .where('from_month', '=', month)
    .returning('terms')
    .executeTakeFirst();
  if (!removed) throw notFound('version from', month);

  await requireUninvoicedFrom(db, { plan: id }, month, 'month');
  await requirePlacedTiersPriced(db, { tenantIds: await tenantsOf(db, id), month }, () => 'month');
  return removed.terms;
}

export async function deletePlan(db: Database, id: string): Promise<void> {
  const plan = await lockPlan(db, id);
  if (plan.is_default) throw conflict('id', `new tenants in ${plan.currency} begin on this plan`);

  const [tenant] = await tenantsOf(db, id);
  if (tenant) throw conflict('id', `tenant "${tenant}" is, was or will be on this plan`);

  const { rows } = await sql<{ number: string }>`
    SELECT number FROM invoices WHERE plan_id = ${id} LIMIT 1`.execute(db);
  if (rows[0]) throw conflict('id', `${rows[0].number} was issued under this plan`);

  await db.deleteFrom('plans').where('id', '=', id).execute();
}
