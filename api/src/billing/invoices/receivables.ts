import type { InvoiceState, Receivables } from '@sublet/schemas/http/invoices';
import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { selectInvoices } from './read.ts';

export async function readReceivables(db: Database, now: Date): Promise<Receivables> {
  const sumOf = (state: InvoiceState) => sql<string>`sum(balance * (state = ${state})::int)`;
  const countOf = (state: InvoiceState) =>
    sql<number>`count(*) FILTER (WHERE state = ${state})::int`;

  const currencies = await db
    .selectFrom(selectInvoices(db, null, { kind: 'invoice' }, now).as('unpaid'))
    .select([
      'currency',
      sumOf('open').as('open'),
      countOf('open').as('openCount'),
      sumOf('overdue').as('overdue'),
      countOf('overdue').as('overdueCount'),
    ])
    .where('balance', '>', '0')
    .groupBy('currency')
    .orderBy('currency')
    .execute();
  return { currencies };
}
