import type { InvoiceDocument } from '@sublet/schemas/http/invoice-document';
import type { Database } from '../../platform/database.ts';

export type Parties = Pick<
  InvoiceDocument,
  'seller' | 'buyer' | 'paymentTermsDays' | 'paymentInstructions'
>;

/** Both parties' details and the terms of payment, as they are now. */
export async function readParties(db: Database, tenantId: string): Promise<Parties> {
  const company = await db.selectFrom('company').selectAll().executeTakeFirstOrThrow();
  const tenant = await db
    .selectFrom('tenants')
    .leftJoin('billing_profiles', 'billing_profiles.tenant_id', 'tenants.id')
    .select(['name', 'legal_name', 'address', 'country', 'vat_id', 'email', 'payment_terms_days'])
    .where('id', '=', tenantId)
    .executeTakeFirstOrThrow();

  const detailsOf = ({ address, country, vat_id, email }: typeof company | typeof tenant) => ({
    address,
    country,
    vatId: vat_id,
    email,
  });
  return {
    seller: { name: company.name, ...detailsOf(company) },
    buyer: { name: tenant.legal_name ?? tenant.name, ...detailsOf(tenant) },
    paymentTermsDays: tenant.payment_terms_days ?? company.payment_terms_days,
    paymentInstructions: company.payment_instructions,
  };
}
