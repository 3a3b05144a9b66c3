import { DAY_MS } from '@sublet/schemas/durations';
import type { Basis } from '@sublet/schemas/evidence';
import type { InvoiceDocument } from '@sublet/schemas/http/invoice-document';
import type { Finalised } from '@sublet/schemas/http/month-end';
import type { Database } from '../../platform/database.ts';
import type { FrozenRating } from '../rules/frozen.ts';
import type { DocumentKind } from '../tables.ts';
import { emitInvoiceEvent } from './events.ts';

const NUMBER_DIGITS = 6;

export interface Issuance {
  tenantId: string;
  month: string;
  currency: string;
  document: InvoiceDocument;
  /** A month's own document has a rating; a credit note for a line names its invoice. */
  origin: { rating: FrozenRating; basis: Basis } | { creditsId: string };
}

async function takeNumber(db: Database, kind: DocumentKind): Promise<string> {
  const { prefix, last_number } = await db
    .updateTable('document_numbers')
    .set((eb) => ({ last_number: eb('last_number', '+', 1) }))
    .where('kind', '=', kind)
    .returning(['prefix', 'last_number'])
    .executeTakeFirstOrThrow();
  return `${prefix}-${String(last_number).padStart(NUMBER_DIGITS, '0')}`;
}

function dueAt(issuedAt: Date, termsDays: number): Date {
  return new Date((Math.floor(issuedAt.getTime() / DAY_MS) + termsDays) * DAY_MS);
}

/** Numbers and stores a document, in a transaction that has locked the books. */
export async function issue(db: Database, issuance: Issuance, now: Date): Promise<Finalised> {
  const { tenantId, month, currency, document, origin } = issuance;
  const kind = document.total.startsWith('-') ? 'credit_note' : 'invoice';

  const issued = await db
    .insertInto('invoices')
    .values({
      kind,
      number: await takeNumber(db, kind),
      tenant_id: tenantId,
      month,
      credits_id: 'creditsId' in origin ? origin.creditsId : null,
      plan_id: document.plan?.id ?? null,
      currency,
      subtotal: document.subtotal,
      total: document.total,
      issued_at: now,
      due_at: kind === 'invoice' ? dueAt(now, document.paymentTermsDays) : null,
      document: JSON.stringify(document),
      rating: 'rating' in origin ? JSON.stringify(origin.rating) : null,
      basis: 'basis' in origin ? JSON.stringify(origin.basis) : null,
    })
    .returning(['id', 'kind', 'number', 'total'])
    .executeTakeFirstOrThrow();
  await emitInvoiceEvent(db, 'invoice.issued', issued.id, now);
  return issued;
}
