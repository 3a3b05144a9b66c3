import type {
  BillingDetails,
  BillingProfile,
  BillingTerms,
} from '@sublet/schemas/http/billing-settings';
import { minorDigits } from '@sublet/schemas/money';
import { sql, type UpdateObject } from 'kysely';
import type { Database, Tables } from '../../platform/database.ts';
import { notFound } from '../../platform/http/problem.ts';
import { instantOrNull, type TenantScope, withinScope } from '../../platform/queries.ts';
import { readPositiveUnits } from '../../pricing/amounts.ts';
import { writeUnits } from '../../pricing/rules/exact.ts';

export async function readProfile(
  db: Database,
  scope: TenantScope,
  tenantId: string,
): Promise<BillingProfile> {
  const profile = await db
    .selectFrom('tenants')
    .leftJoin('billing_profiles', 'tenant_id', 'tenants.id')
    .select([
      'id as tenant',
      'currency',
      'legal_name as legalName',
      'address',
      'country',
      'vat_id as vatId',
      'email',
      sql<string>`coalesce(tax_percent, 0)`.as('taxPercent'),
      'tax_note as taxNote',
      'payment_terms_days as paymentTermsDays',
      'monthly_budget as monthlyBudget',
      sql<BillingProfile['budgetAction']>`coalesce(budget_action, 'warn')`.as('budgetAction'),
      sql<Date | null>`(
        SELECT started_at FROM budget_actions WHERE tenant_id = tenants.id AND ended_at IS NULL
      )`.as('actingSince'),
      sql<number>`(SELECT payment_terms_days FROM company)`.as('companyPaymentTermsDays'),
    ])
    .where('id', '=', tenantId)
    .where(withinScope('id', scope))
    .executeTakeFirst();
  if (!profile) throw notFound('tenant', tenantId);
  const { actingSince, ...settings } = profile;
  return { ...settings, budgetActingSince: instantOrNull(actingSince) };
}

export type ProfileColumns = UpdateObject<Tables, 'billing_profiles'>;

/** Changes only the columns given, so that the tenant's and the manufacturer's edits never collide. */
export async function changeProfile(
  db: Database,
  scope: TenantScope,
  tenantId: string,
  columnsFor: (currency: string) => ProfileColumns,
): Promise<BillingProfile> {
  const { currency } = await readProfile(db, scope, tenantId);
  await db
    .insertInto('billing_profiles')
    .values({ tenant_id: tenantId })
    .onConflict((existing) => existing.doNothing())
    .execute();
  await db
    .updateTable('billing_profiles')
    .set(columnsFor(currency))
    .where('tenant_id', '=', tenantId)
    .execute();
  return readProfile(db, scope, tenantId);
}

export function detailColumns({ legalName, vatId, ...postal }: BillingDetails): ProfileColumns {
  return { legal_name: legalName, vat_id: vatId, ...postal };
}

export function budgetColumns(budget: string | null, currency: string): ProfileColumns {
  if (budget === null) return { monthly_budget: null };
  const units = readPositiveUnits('monthlyBudget', budget, currency);
  return { monthly_budget: writeUnits(units, minorDigits(currency)) };
}

export function termsColumns(terms: BillingTerms): ProfileColumns {
  return {
    // Lines are grouped by their rate's text, so 19.0 and 19 must be stored alike.
    tax_percent: sql`trim_scale(${terms.taxPercent}::numeric)`,
    tax_note: terms.taxNote,
    payment_terms_days: terms.paymentTermsDays,
  };
}
