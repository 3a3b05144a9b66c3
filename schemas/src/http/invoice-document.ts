import { z } from 'zod';
import { planName, statement } from './bills.ts';

export const party = z
  .object({
    name: z.string().nullable(),
    address: z.string().nullable().meta({ description: 'One or more lines.' }),
    country: z.string().nullable().meta({ description: 'ISO 3166-1 alpha-2.' }),
    vatId: z.string().nullable(),
    email: z.string().nullable(),
  })
  .meta({ id: 'Party' });
export type Party = z.infer<typeof party>;

/** What an invoice or a credit note says. It is stored as it was issued, and never changes. */
export const invoiceDocument = statement.extend({
  seller: party,
  buyer: party,
  plan: planName.nullable().meta({ description: 'Null on a credit note for a single line.' }),
  paymentTermsDays: z.int(),
  paymentInstructions: z.string().nullable(),
  corrects: z.array(z.string()).meta({ description: 'Numbers of the invoices that it corrects.' }),
});
export type InvoiceDocument = z.infer<typeof invoiceDocument>;
