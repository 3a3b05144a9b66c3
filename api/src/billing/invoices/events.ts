import type { EventType } from '@sublet/schemas/http/webhooks';
import type { Database } from '../../platform/database.ts';
import { emitEvent } from '../../webhooks/emit.ts';
import { selectInvoices, summaryOf } from './read.ts';

/** Tells webhooks of a document as it now stands. `invoice.paid` waits until nothing is owed. */
export async function emitInvoiceEvent(db: Database, type: EventType, id: string, now: Date) {
  const row = await selectInvoices(db, null, {}, now)
    .where('invoices.id', '=', id)
    .executeTakeFirstOrThrow();
  if (type !== 'invoice.paid' || row.state === 'paid') await emitEvent(db, type, summaryOf(row));
}
