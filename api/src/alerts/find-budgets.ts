import { monthInWords, monthOf } from '@sublet/schemas/months';
import { readAmountsToDate } from '../billing/bills/costs.ts';
import type { Database } from '../platform/database.ts';
import { exact } from '../pricing/rules/exact.ts';
import type { Finding } from './tables.ts';

const CONSEQUENCES = {
  warn: 'Its tasks run on.',
  spot: 'Its tasks have dropped to the spot tier.',
  stop: 'Its tasks are stopped.',
};

export async function findSpentBudgets(db: Database, now: Date): Promise<Finding[]> {
  const tenants = await db
    .selectFrom('tenants')
    .innerJoin('billing_profiles', 'billing_profiles.tenant_id', 'tenants.id')
    .leftJoin('budget_actions as acting', (join) =>
      join.onRef('acting.tenant_id', '=', 'tenants.id').on('acting.ended_at', 'is', null),
    )
    .select(['tenants.id', 'tenants.name', 'monthly_budget as budget', 'acting.action'])
    .where('tenants.archived_at', 'is', null)
    .where('monthly_budget', 'is not', null)
    .$narrowType<{ budget: string }>()
    .execute();

  if (tenants.length === 0) return [];

  const amountOf = await readAmountsToDate(db, now);
  const findings: Finding[] = [];
  for (const { id, name, budget, action } of tenants) {
    if (action === null && exact(amountOf(id)).lt(budget)) continue;
    findings.push({
      kind: 'budget',
      subject: id,
      title: `${name} has reached its budget for ${monthInWords(monthOf(now))}`,
      detail: CONSEQUENCES[action ?? 'warn'],
      link: `/tenants/${id}/bill`,
      count: 1,
      devices: [],
    });
  }
  return findings;
}
