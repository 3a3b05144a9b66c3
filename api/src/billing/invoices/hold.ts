import type { BillLine } from '@sublet/schemas/http/bills';
import type { Invoice } from '@sublet/schemas/http/invoices';
import type { Database } from '../../platform/database.ts';
import { conflict, invalidField } from '../../platform/http/problem.ts';
import { type TenantScope, withinScope } from '../../platform/queries.ts';
import { holdBooks } from '../../pricing/books-lock.ts';
import { readInvoice } from './read.ts';

/** Reads an invoice whose state, balance and disputes then stay as read until the transaction ends. */
export async function holdInvoice(
  db: Database,
  scope: TenantScope,
  id: string,
  now: Date,
): Promise<Invoice> {
  await holdBooks(db);
  await db
    .selectFrom('invoices')
    .select('id')
    .where('id', '=', id)
    .where(withinScope('tenant_id', scope))
    .forNoKeyUpdate()
    .execute();
  return readInvoice(db, scope, id, now);
}

/** Only an invoice that stands can be paid, credited or disputed. */
export function requireStanding({ kind, state, number }: Invoice): void {
  if (kind === 'credit_note') throw conflict('id', `${number} is a credit note, not an invoice`);
  if (state === 'void') throw conflict('id', `${number} is void`);
}

export function lineOf({ document, number }: Invoice, lineId: string): BillLine {
  const line = document.lines.find(({ id }) => id === lineId);
  if (!line) throw invalidField('line', `is not a line of ${number}`);
  return line;
}
