import { MAX_CREDIT_NOTES_PER_INVOICE, type NewCreditNote } from '@sublet/schemas/http/invoices';
import type { Finalised } from '@sublet/schemas/http/month-end';
import type { Database } from '../../platform/database.ts';
import { conflict } from '../../platform/http/problem.ts';
import { readPositiveUnits } from '../../pricing/amounts.ts';
import { lockBooks } from '../../pricing/books-lock.ts';
import { exact } from '../../pricing/rules/exact.ts';
import { queueDocumentMail } from '../mail/queue.ts';
import { creditStatement } from './credit-rules.ts';
import { emitInvoiceEvent } from './events.ts';
import { lineOf, requireStanding } from './hold.ts';
import { issue } from './issue.ts';
import { readParties } from './parties.ts';
import { readInvoice } from './read.ts';

export interface CreditRequest extends NewCreditNote {
  /** The request's field that holds the amount, for refusals. */
  field: string;
}

async function standingCredits(db: Database, invoiceId: string) {
  const notes = await db
    .selectFrom('invoices')
    .select('document')
    .where('credits_id', '=', invoiceId)
    .where('voided_at', 'is', null)
    .execute();
  return notes.map((note) => note.document);
}

export async function creditLine(
  db: Database,
  invoiceId: string,
  request: CreditRequest,
  now: Date,
): Promise<Finalised> {
  await lockBooks(db);
  const invoice = await readInvoice(db, null, invoiceId, now);
  const { number, tenant, month, currency } = invoice;
  requireStanding(invoice);
  if (invoice.creditNotes.length >= MAX_CREDIT_NOTES_PER_INVOICE) {
    const most = MAX_CREDIT_NOTES_PER_INVOICE;
    throw conflict('id', `${number} has ${most} credit notes, the most it can have`);
  }

  const { field, amount, reason } = request;
  const line = lineOf(invoice, request.line);
  const units = readPositiveUnits(field, amount, currency);
  const most = invoice.creditable[line.id];
  if (most === undefined) throw conflict(field, 'nothing of this line remains to be credited');
  if (exact(amount).gt(most)) {
    throw conflict(field, `is more than the ${most} ${currency} that can still be credited`);
  }

  const credits = await standingCredits(db, invoiceId);
  const document = {
    ...creditStatement(invoice.document, credits, { line, units, reason }, currency),
    ...(await readParties(db, tenant)),
    plan: null,
    corrects: [number],
  };
  const origin = { creditsId: invoiceId };
  const note = await issue(db, { tenantId: tenant, month, currency, document, origin }, now);
  await queueDocumentMail(db, note.id);
  if (invoice.state !== 'paid') await emitInvoiceEvent(db, 'invoice.paid', invoiceId, now);
  return note;
}
