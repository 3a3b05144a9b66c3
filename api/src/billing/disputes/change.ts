import {
  type DisputeAnswer,
  MAX_DISPUTES_PER_INVOICE,
  type NewDispute,
} from '@sublet/schemas/http/disputes';
import type { Database } from '../../platform/database.ts';
import { conflict } from '../../platform/http/problem.ts';
import type { TenantScope } from '../../platform/queries.ts';
import { lockBooks } from '../../pricing/books-lock.ts';
import { creditLine } from '../invoices/credit-notes.ts';
import { holdInvoice, lineOf, requireStanding } from '../invoices/hold.ts';
import { queueDisputeMail } from '../mail/queue.ts';
import { readDispute } from './read.ts';

/** Gives the new dispute's id. */
export async function openDispute(
  db: Database,
  scope: TenantScope,
  request: NewDispute & { invoiceId: string },
  now: Date,
): Promise<string> {
  const invoice = await holdInvoice(db, scope, request.invoiceId, now);
  const { number, disputes } = invoice;
  requireStanding(invoice);

  const line = lineOf(invoice, request.line);
  if (disputes.some((dispute) => dispute.state === 'open' && dispute.line.id === line.id)) {
    throw conflict('line', 'already has a dispute that awaits an answer');
  }
  if (disputes.length >= MAX_DISPUTES_PER_INVOICE) {
    throw conflict(
      'id',
      `${number} has ${MAX_DISPUTES_PER_INVOICE} disputes, the most it can have`,
    );
  }

  const { id } = await db
    .insertInto('disputes')
    .values({ invoice_id: invoice.id, line_id: line.id, message: request.message, opened_at: now })
    .returning('id')
    .executeTakeFirstOrThrow();
  await queueDisputeMail(db, id);
  return id;
}

export async function answerDispute(
  db: Database,
  id: string,
  answer: DisputeAnswer,
  now: Date,
): Promise<void> {
  await lockBooks(db);
  const { state, invoice, line } = await readDispute(db, null, id);
  if (state === 'answered') throw conflict('id', 'this dispute has already been answered');

  const { reply, creditAmount: amount } = answer;
  const credit = { line: line.id, reason: 'Issued in answer to a dispute.', field: 'creditAmount' };
  const note =
    amount === undefined ? null : await creditLine(db, invoice.id, { ...credit, amount }, now);

  await db
    .updateTable('disputes')
    .set({ reply, answered_at: now, credit_note_id: note?.id ?? null })
    .where('id', '=', id)
    .execute();
  await queueDisputeMail(db, id);
}
