import { z } from 'zod';
import { deviceId, id } from '../ids.ts';
import { instant, pageQuery, wholeDecimal } from './common.ts';

export const holdCause = z
  .enum([
    'exceeds_placement',
    'exceeds_span',
    'not_placed',
    'tier_not_given',
    'counter_fell',
    'attestation_failed',
  ])
  .meta({ id: 'HoldCause' });
export type HoldCause = z.infer<typeof holdCause>;

const holdId = z.string().regex(/^\d{1,18}$/, "must be a hold's id");

export const hold = z
  .object({
    id: holdId,
    device: z.string(),
    epoch: z.string(),
    task: z.string(),
    tier: z.string(),
    tenant: z.string().nullable().meta({ description: 'Null when no such task exists.' }),
    cause: holdCause,
    reportedTicks: wholeDecimal,
    markTicks: wholeDecimal,
    heldTicks: wholeDecimal.meta({ description: 'What accepting would bill. Zero for a fall.' }),
    from: instant,
    to: instant,
    heldAt: instant,
    cannotAccept: z.string().nullable().meta({ description: 'Why not, if it cannot be accepted.' }),
  })
  .meta({ id: 'Hold' });
export type Hold = z.infer<typeof hold>;

const holdFilter = z.strictObject({
  cause: holdCause.optional(),
  device: deviceId.optional(),
  task: id.optional(),
});
export type HoldFilter = z.infer<typeof holdFilter>;

export const holdsQuery = pageQuery.extend(holdFilter.shape);
export const holdSummaryQuery = z.object(holdFilter.shape);

export const holdSummary = z.object({
  causes: z.array(
    z.object({ cause: holdCause, holds: z.int(), devices: z.int(), heldTicks: wholeDecimal }),
  ),
});

export const MAX_HOLDS_PER_REVIEW = 10_000;

export const holdReview = holdFilter
  .extend({
    decision: z.enum(['accept', 'discard']).meta({
      description: 'Accepting bills the held ticks. Discarding bills none, and dismisses a fall.',
    }),
    ids: z.array(holdId).min(1).max(MAX_HOLDS_PER_REVIEW).optional(),
  })
  .refine((review) => review.ids !== undefined || review.cause !== undefined, {
    path: ['ids'],
    error: 'give the ids of the holds, or a cause',
  });
export type HoldReview = z.infer<typeof holdReview>;

export const holdReviewResult = z.object({
  reviewed: z.int(),
  ticks: wholeDecimal.meta({ description: 'Ticks billed, or discarded.' }),
  skipped: z.array(z.object({ id: holdId, reason: z.string() })),
  more: z.boolean().meta({ description: `Over ${MAX_HOLDS_PER_REVIEW} matched: review again.` }),
});
export type HoldReviewResult = z.infer<typeof holdReviewResult>;
