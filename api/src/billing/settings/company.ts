import type { Company } from '@sublet/schemas/http/billing-settings';
import type { Database } from '../../platform/database.ts';

export function readCompany(db: Database): Promise<Company> {
  return db
    .selectFrom('company')
    .select([
      'name',
      'address',
      'country',
      'vat_id as vatId',
      'email',
      'payment_terms_days as paymentTermsDays',
      'payment_instructions as paymentInstructions',
      'auto_finalise_after_days as autoFinaliseAfterDays',
    ])
    .executeTakeFirstOrThrow();
}

export async function saveCompany(db: Database, company: Company): Promise<void> {
  await db
    .updateTable('company')
    .set({
      name: company.name,
      address: company.address,
      country: company.country,
      vat_id: company.vatId,
      email: company.email,
      payment_terms_days: company.paymentTermsDays,
      payment_instructions: company.paymentInstructions,
      auto_finalise_after_days: company.autoFinaliseAfterDays,
    })
    .execute();
}
