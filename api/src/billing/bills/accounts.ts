import { sql } from 'kysely';
import { firstPlacedAt } from '../../fleet/placements/steps.ts';
import type { Database } from '../../platform/database.ts';
import { notFound } from '../../platform/http/problem.ts';
import { type TenantScope, withinScope } from '../../platform/queries.ts';
import { readPlanHistories } from '../../pricing/plan-history.ts';
import type { Account } from '../rules/account.ts';

/** One tenant's account, or everybody's, in order of id. */
export async function readAccounts(db: Database, scope: TenantScope): Promise<Account[]> {
  const rows = await db
    .selectFrom('tenants')
    .leftJoin('billing_profiles', 'billing_profiles.tenant_id', 'tenants.id')
    .select([
      'id',
      'name',
      'currency',
      'tax_note',
      'archived_at',
      sql<string>`trim_scale(coalesce(tax_percent, 0))`.as('tax_rate'),
      sql<Date>`least(created_at, (
        SELECT min(${firstPlacedAt('tasks.id')}) FROM tasks WHERE tenant_id = tenants.id
      ))`.as('opened_at'),
    ])
    .where(withinScope('tenants.id', scope))
    .orderBy('id')
    .execute();

  const ids = rows.map(({ id }) => id);
  const plans = await readPlanHistories(db, ids);
  const absences = await db
    .selectFrom('tenant_absences')
    .selectAll()
    .where(withinScope('tenant_id', scope))
    .execute();
  return rows.map((row) => ({
    id: row.id,
    name: row.name,
    currency: row.currency,
    tax: { rate: row.tax_rate, note: row.tax_note },
    plans: plans.get(row.id) ?? [],
    openedAt: row.opened_at,
    archivedAt: row.archived_at,
    absences: absences.filter(({ tenant_id }) => tenant_id === row.id),
  }));
}

export async function readAccount(db: Database, tenantId: string): Promise<Account> {
  const [account] = await readAccounts(db, tenantId);
  if (!account) throw notFound('tenant', tenantId);
  return account;
}
