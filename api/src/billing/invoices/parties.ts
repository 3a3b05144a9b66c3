import type { InvoiceDocument } from '@sublet/schemas/http/invoice-document';
import type { Database } from '../../platform/database.ts';
import { notFound } from '../../platform/http/problem.ts';
import { isAnyOf } from '../../platform/queries.ts';

export type Parties = Pick<
  InvoiceDocument,
  'seller' | 'buyer' | 'paymentTermsDays' | 'paymentInstructions'
>;

/** Gives the function that finds both parties' details and the terms of payment, as they are now. */
export async function readPartiesOfEach(db: Database, tenantIds: string[]) {
  const company = await db.selectFrom('company').selectAll().executeTakeFirstOrThrow();
  const rows = await db
    .selectFrom('tenants')
    .leftJoin('billing_profiles', 'billing_profiles.tenant_id', 'tenants.id')
    .select(['name', 'legal_name', 'address', 'country', 'vat_id', 'email', 'payment_terms_days'])
    .select('id')
    .where(isAnyOf('id', tenantIds))
    .execute();
  const tenants = new Map(rows.map((row) => [row.id, row]));

  const detailsOf = ({
    address,
    country,
    vat_id,
    email,
  }: typeof company | (typeof rows)[number]) => ({
    address,
    country,
    vatId: vat_id,
    email,
  });
  return function partiesOf(tenantId: string): Parties {
    const tenant = tenants.get(tenantId);
    if (!tenant) throw notFound('tenant', tenantId);
    return {
      seller: { name: company.name, ...detailsOf(company) },
      buyer: { name: tenant.legal_name ?? tenant.name, ...detailsOf(tenant) },
      paymentTermsDays: tenant.payment_terms_days ?? company.payment_terms_days,
      paymentInstructions: company.payment_instructions,
    };
  };
}

export async function readParties(db: Database, tenantId: string): Promise<Parties> {
  return (await readPartiesOfEach(db, [tenantId]))(tenantId);
}
