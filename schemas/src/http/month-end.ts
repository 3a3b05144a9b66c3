import { z } from 'zod';
import { id } from '../ids.ts';
import { amount } from '../money.ts';
import { month } from '../months.ts';
import { pageOf, pageQuery } from './common.ts';

export const draftWarning = z
  .object({
    kind: z.enum([
      'held_usage',
      'silent_devices',
      'unconfirmed_placements',
      'missing_details',
      'overfull_hours',
      'unpriced_usage',
      'unprintable_text',
    ]),
    message: z.string(),
    devices: z.array(z.string()).meta({ description: 'The first few that it is about.' }),
    stops: z.enum(['nothing', 'automatic', 'all']).meta({
      description: 'Which finalising it stops.',
    }),
  })
  .meta({ id: 'DraftWarning' });
export type DraftWarning = z.infer<typeof draftWarning>;

const issued = z.object({ id: z.string(), number: z.string(), total: amount });

export const draft = z
  .object({
    tenant: z.string(),
    tenantName: z.string(),
    currency: z.string(),
    subtotal: amount,
    total: amount,
    hasCorrections: z.boolean(),
    warnings: z.array(draftWarning),
    invoice: issued.nullable().meta({ description: 'Set once the month is invoiced.' }),
  })
  .meta({ id: 'Draft' });
export type Draft = z.infer<typeof draft>;

export const draftsQuery = pageQuery.extend({ month, tenant: id.optional() });
export type DraftsQuery = z.infer<typeof draftsQuery>;

export const drafts = pageOf(draft).extend({
  open: z.int().meta({ description: 'Drafts still to finalise, on all pages.' }),
  invoiced: z.int(),
});

export const finalisation = z.object({ tenant: id, month });

export const finalised = issued.extend({ kind: z.enum(['invoice', 'credit_note']) });
export type Finalised = z.infer<typeof finalised>;

export const monthClosing = z.strictObject({ month });

export const closedMonth = z.object({
  finalised: z.array(finalised.extend({ tenant: z.string() })),
  skipped: z.array(z.object({ tenant: z.string(), reason: z.string() })),
});
export type ClosedMonth = z.infer<typeof closedMonth>;
