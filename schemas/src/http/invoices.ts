import { z } from 'zod';
import { id } from '../ids.ts';
import { amount, decimal } from '../money.ts';
import { month } from '../months.ts';
import { instant, pageQuery, textLine } from './common.ts';
import { dispute, lineId } from './disputes.ts';
import { invoiceDocument } from './invoice-document.ts';
import { searchText } from './listing.ts';

export const MAX_PAYMENTS_PER_INVOICE = 200;
export const MAX_CREDIT_NOTES_PER_INVOICE = 200;

export const uuidParams = z.object({ id: z.uuid() });

export const invoiceKind = z.enum(['invoice', 'credit_note']).meta({ id: 'InvoiceKind' });

export const invoiceState = z.enum(['open', 'paid', 'overdue', 'void', 'issued']).meta({
  id: 'InvoiceState',
  description: 'A credit note is `issued` or `void`; an invoice is never `issued`.',
});
export type InvoiceState = z.infer<typeof invoiceState>;

export const invoiceSummary = z
  .object({
    id: z.uuid(),
    kind: invoiceKind,
    number: z.string(),
    tenant: z.string(),
    tenantName: z.string(),
    month,
    currency: z.string(),
    issuedAt: instant,
    dueOn: z.iso.date().nullable().meta({ description: 'The last UTC day to pay on time.' }),
    subtotal: amount,
    total: amount,
    balance: amount.meta({
      description:
        'The total less credit notes and payments; negative when a paid invoice is credited. ' +
        'Zero on a credit note and on a void invoice.',
    }),
    state: invoiceState,
    openDisputes: z.int(),
    credits: z
      .object({ id: z.uuid(), number: z.string() })
      .nullable()
      .meta({ description: 'On a credit note for a line, the invoice of that line.' }),
    voidedAt: instant.nullable(),
    voidReason: z.string().nullable(),
  })
  .meta({ id: 'InvoiceSummary' });
export type InvoiceSummary = z.infer<typeof invoiceSummary>;

export const payment = z
  .object({
    id: z.uuid(),
    amount,
    paidOn: z.iso.date(),
    reference: z.string().nullable(),
    recordedAt: instant,
  })
  .meta({ id: 'Payment' });
export type Payment = z.infer<typeof payment>;

export const invoice = invoiceSummary
  .extend({
    document: invoiceDocument,
    payments: z.array(payment),
    creditNotes: z.array(invoiceSummary),
    disputes: z.array(dispute),
    creditable: z.record(z.string(), amount).meta({
      description: 'By line id, the most that can still be credited. Other lines are left out.',
    }),
  })
  .meta({ id: 'Invoice', description: 'An invoice or a credit note.' });
export type Invoice = z.infer<typeof invoice>;

export const invoiceFilter = z.object({
  tenant: id.optional(),
  month: month.optional(),
  state: invoiceState.optional(),
  kind: invoiceKind.optional(),
  search: searchText.optional().meta({ description: 'Part of a number.' }),
});
export type InvoiceFilter = z.infer<typeof invoiceFilter>;

export const invoiceQuery = pageQuery.extend(invoiceFilter.shape);
export type InvoiceQuery = z.infer<typeof invoiceQuery>;

export const receivables = z
  .object({
    currencies: z.array(
      z.object({
        currency: z.string(),
        open: amount.meta({ description: 'Unpaid, and not yet overdue.' }),
        openCount: z.int(),
        overdue: amount,
        overdueCount: z.int(),
      }),
    ),
  })
  .meta({ id: 'Receivables' });
export type Receivables = z.infer<typeof receivables>;

export const newPayment = z.strictObject({
  amount: decimal,
  paidOn: z.iso
    .date('must be a date, such as 2027-01-31')
    .refine((day) => day >= '2000', 'must not be before the year 2000'),
  reference: textLine(200).nullish(),
});
export type NewPayment = z.infer<typeof newPayment>;

export const paymentParams = uuidParams.extend({ payment: z.uuid() });

const reason = textLine(300);

export const voiding = z.strictObject({ reason });

export const newCreditNote = z.strictObject({
  line: lineId,
  amount: decimal.meta({ description: 'Before tax, and positive.' }),
  reason,
});
export type NewCreditNote = z.infer<typeof newCreditNote>;
