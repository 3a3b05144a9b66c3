import { z } from 'zod';
import { id } from '../ids.ts';
import { month } from '../months.ts';

export const invoiceExportQuery = z
  .object({
    tenant: id.optional(),
    from: month.optional().meta({ description: "The first of the documents' months." }),
    to: month.optional().meta({ description: 'The last, inclusive.' }),
    invoice: z.uuid().optional().meta({ description: 'The id of one invoice or credit note.' }),
  })
  .refine(({ from, to }) => from === undefined || to === undefined || from <= to, {
    path: ['to'],
    error: 'must not be before from',
  });
export type InvoiceExportQuery = z.infer<typeof invoiceExportQuery>;
