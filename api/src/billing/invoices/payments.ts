import { DAY_MS } from '@sublet/schemas/durations';
import { MAX_PAYMENTS_PER_INVOICE, type NewPayment } from '@sublet/schemas/http/invoices';
import { minorDigits } from '@sublet/schemas/money';
import type { Database } from '../../platform/database.ts';
import { conflict, invalidField, notFound } from '../../platform/http/problem.ts';
import { readPositiveUnits } from '../../pricing/amounts.ts';
import { unitsOf, writeUnits } from '../../pricing/rules/exact.ts';
import { emitInvoiceEvent } from './events.ts';
import { holdInvoice, requireStanding } from './hold.ts';

export async function recordPayment(
  db: Database,
  invoiceId: string,
  payment: NewPayment,
  now: Date,
): Promise<void> {
  const invoice = await holdInvoice(db, null, invoiceId, now);
  const { number, currency, balance } = invoice;
  requireStanding(invoice);

  // East of Greenwich, today is already tomorrow.
  if (Date.parse(payment.paidOn) > now.getTime() + DAY_MS) {
    throw invalidField('paidOn', 'must not be in the future');
  }
  const digits = minorDigits(currency);
  const units = readPositiveUnits('amount', payment.amount, currency);
  if (units > unitsOf(balance, digits)) {
    throw conflict('amount', `is more than the balance of ${balance} ${currency}`);
  }
  if (invoice.payments.length >= MAX_PAYMENTS_PER_INVOICE) {
    throw conflict(
      'id',
      `${number} has ${MAX_PAYMENTS_PER_INVOICE} payments, the most it can have`,
    );
  }

  await db
    .insertInto('payments')
    .values({
      invoice_id: invoiceId,
      amount: writeUnits(units, digits),
      paid_on: payment.paidOn,
      reference: payment.reference ?? null,
      recorded_at: now,
    })
    .execute();
  await emitInvoiceEvent(db, 'invoice.paid', invoiceId, now);
}

/** Gives what was removed, for the audit log. */
export async function removePayment(db: Database, invoiceId: string, paymentId: string, now: Date) {
  const { number, payments } = await holdInvoice(db, null, invoiceId, now);
  const payment = payments.find(({ id }) => id === paymentId.toLowerCase());
  if (!payment) throw notFound('payment', paymentId);

  await db.deleteFrom('payments').where('id', '=', payment.id).execute();
  return { number, ...payment };
}
