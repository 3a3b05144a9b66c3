import type { Database } from '../../platform/database.ts';
import { conflict } from '../../platform/http/problem.ts';
import { withdrawMail } from '../../platform/mail/outbox.ts';
import { lockBooks } from '../../pricing/books-lock.ts';
import { queueVoidMail } from '../mail/queue.ts';
import { emitInvoiceEvent } from './events.ts';
import { readInvoice } from './read.ts';

/** Voids a document with its credit notes, and gives the numbers of them all. */
export async function voidInvoice(
  db: Database,
  id: string,
  reason: string,
  now: Date,
): Promise<string[]> {
  await lockBooks(db);
  const { number, state, payments } = await readInvoice(db, null, id, now);
  if (state === 'void') throw conflict('id', `${number} is already void`);
  if (payments.length > 0) throw conflict('id', `${number} has payments; remove them first`);

  const voided = await db
    .updateTable('invoices')
    .set({ voided_at: now, void_reason: reason })
    .where((is) => is('id', '=', id).or('credits_id', '=', id))
    .where('voided_at', 'is', null)
    .returning(['id', 'number'])
    .execute();
  for (const document of voided) {
    await withdrawMail(db, { kind: 'document', about: document.id }, 'It was voided first.');
    await emitInvoiceEvent(db, 'invoice.voided', document.id, now);
    await queueVoidMail(db, document.id, reason);
  }
  return voided.map((document) => document.number);
}
