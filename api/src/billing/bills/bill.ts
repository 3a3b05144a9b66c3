import { type Bill, statement } from '@sublet/schemas/http/bills';
import { monthOf } from '@sublet/schemas/months';
import type { Database } from '../../platform/database.ts';
import { draftBill } from '../rules/draft.ts';
import { readBooks, standingInvoices } from './books.ts';

/** The month's invoice if it has one, and otherwise what the invoice would be now. */
export async function readBill(
  db: Database,
  tenant: string,
  month: string,
  now: Date,
): Promise<Bill> {
  const invoice = await standingInvoices(db, tenant)
    .select(['id', 'number', 'currency', 'document'])
    .where('month', '=', month)
    .executeTakeFirst();

  if (invoice?.document.plan) {
    const { id, number, currency, document } = invoice;
    return {
      tenant,
      month,
      currency,
      state: 'final',
      plan: invoice.document.plan,
      invoice: { id, number },
      ...statement.parse(document),
    };
  }

  const books = await readBooks(db, tenant, month, now);
  const draft = draftBill(books, month, now);
  return {
    tenant,
    month,
    currency: books.account.currency,
    state: month < monthOf(now) ? 'draft' : 'running',
    plan: draft.plan,
    invoice: null,
    ...draft.statement,
  };
}
