import type { Database } from '../../platform/database.ts';
import { readAmountsToDate } from './costs.ts';

export interface Budget {
  tenantId: string;
  tenantName: string;
  limit: string;
  /** Before tax, so far this month. A call, so that one tenant's failure need stop no other. */
  spent: () => string;
}

/** Of the tenants that are not archived. Usage is read once for all, and only if any has a budget. */
export async function readBudgets(db: Database, now: Date): Promise<Budget[]> {
  const budgets = await db
    .selectFrom('billing_profiles')
    .innerJoin('tenants', 'tenants.id', 'tenant_id')
    .select(['tenant_id as tenantId', 'name as tenantName', 'monthly_budget as limit'])
    .where('monthly_budget', 'is not', null)
    .where('archived_at', 'is', null)
    .$narrowType<{ limit: string }>()
    .execute();
  if (budgets.length === 0) return [];

  const amountOf = await readAmountsToDate(db, now);
  return budgets.map((budget) => ({ ...budget, spent: () => amountOf(budget.tenantId) }));
}
