import type { Tier } from '@sublet/schemas/http/tiers';
import { monthOf } from '@sublet/schemas/months';
import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { notFound } from '../../platform/http/problem.ts';
import { type TenantScope, withinScope } from '../../platform/queries.ts';
import { priceOfTier } from '../../pricing/rules/plans.ts';
import { isPlanVisible } from '../../pricing/visibility.ts';

export const RULE_COLUMNS = [
  'kind',
  'weight',
  'slice_ms as sliceMs',
  'budget_ms as budgetMs',
  'period_ms as periodMs',
] as const;

function readPresentTerms(db: Database, scope: TenantScope, now: Date) {
  return db
    .selectFrom('plans')
    .innerJoin('plan_versions', 'plan_versions.plan_id', 'plans.id')
    .distinctOn('id')
    .select(['id', 'name', 'currency', 'terms'])
    .where('from_month', '<=', monthOf(now))
    .where(isPlanVisible(scope))
    .orderBy('id')
    .orderBy('from_month', 'desc')
    .execute();
}

export async function listTiers(db: Database, scope: TenantScope, now: Date): Promise<Tier[]> {
  const plans = await readPresentTerms(db, scope, now);
  const tiers = await db
    .selectFrom('tiers')
    .select(['id', 'name', ...RULE_COLUMNS])
    .select(
      sql<number>`(
        SELECT count(*)::int FROM tasks
        WHERE tier_id = tiers.id AND archived_at IS NULL AND ${withinScope('tenant_id', scope)}
      )`.as('taskCount'),
    )
    .orderBy('position')
    .execute();

  return tiers.map((tier) => ({
    ...tier,
    prices: plans.flatMap(({ terms, currency, ...plan }) => {
      const price = priceOfTier(terms, tier.id);
      return price ? [{ plan, currency, price }] : [];
    }),
  }));
}

export async function getTier(db: Database, id: string, now: Date): Promise<Tier> {
  const tier = (await listTiers(db, null, now)).find((one) => one.id === id);
  if (!tier) throw notFound('tier', id);
  return tier;
}
