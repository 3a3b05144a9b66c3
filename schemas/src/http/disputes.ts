import { z } from 'zod';
import { id } from '../ids.ts';
import { amount, decimal } from '../money.ts';
import { textBlock } from './billing-settings.ts';
import { instant, pageQuery } from './common.ts';

export const MAX_DISPUTES_PER_INVOICE = 50;

const message = textBlock(2000, 50);

export const lineId = z.string().max(200).meta({ description: "The line's id." });

export const disputeState = z.enum(['open', 'answered']);

export const dispute = z
  .object({
    id: z.uuid(),
    tenant: z.string(),
    tenantName: z.string(),
    currency: z.string(),
    invoice: z.object({ id: z.uuid(), number: z.string() }),
    line: z.object({ id: z.string(), description: z.string(), amount }),
    state: disputeState,
    message: z.string(),
    openedAt: instant,
    reply: z.string().nullable(),
    answeredAt: instant.nullable(),
    creditNote: z
      .object({ id: z.uuid(), number: z.string(), total: amount, isVoid: z.boolean() })
      .nullable(),
  })
  .meta({ id: 'Dispute' });
export type Dispute = z.infer<typeof dispute>;

export const disputeQuery = pageQuery.extend({
  tenant: id.optional(),
  state: disputeState.optional(),
});
export type DisputeQuery = z.infer<typeof disputeQuery>;

export const newDispute = z.strictObject({ line: lineId, message });
export type NewDispute = z.infer<typeof newDispute>;

export const disputeAnswer = z.strictObject({
  reply: message,
  creditAmount: decimal
    .optional()
    .meta({ description: 'Before tax. Issues a credit note for this much of the line.' }),
});
export type DisputeAnswer = z.infer<typeof disputeAnswer>;
