import { z } from 'zod';
import { id } from '../ids.ts';
import { amount } from '../money.ts';
import { tierKind } from '../mqtt/desired.ts';
import { planName } from './bills.ts';
import { wholeBetween } from './common.ts';
import { displayName } from './listing.ts';
import { price } from './prices.ts';

/** Ingest allows a report one slice more than its span, so a longer turn would be held. */
export const MAX_SLICE_MS = 2000;
export const MAX_TIERS = 100;
const MAX_WEIGHT = 1000;
const MAX_PERIOD_MS = 60_000;

export const sliceMs = wholeBetween(1, MAX_SLICE_MS);

const tierFields = z.strictObject({
  name: displayName,
  kind: tierKind,
  weight: wholeBetween(1, MAX_WEIGHT).default(1),
  sliceMs: sliceMs.default(MAX_SLICE_MS),
  budgetMs: wholeBetween(1, MAX_SLICE_MS).nullable().default(null),
  periodMs: wholeBetween(1, MAX_PERIOD_MS).nullable().default(null),
});
export type TierSettings = z.infer<typeof tierFields>;

function checkDeadline(settings: TierSettings, context: z.RefinementCtx): void {
  const refuse = (field: string, message: string) =>
    context.addIssue({ code: 'custom', path: [field], message });
  const { kind, budgetMs, periodMs } = settings;

  for (const field of ['budgetMs', 'periodMs'] as const) {
    const isGiven = settings[field] !== null;
    if (kind === 'deadline' && !isGiven) refuse(field, 'is needed in a deadline tier');
    if (kind !== 'deadline' && isGiven) refuse(field, 'belongs only to a deadline tier');
  }
  if (budgetMs !== null && periodMs !== null && budgetMs > periodMs) {
    refuse('budgetMs', `must not be longer than the period of ${periodMs} ms`);
  }
}

export const tierSettings = tierFields.superRefine(checkDeadline);
export const newTier = tierFields.extend({ id }).superRefine(checkDeadline);

export const tier = z
  .object({
    id: z.string(),
    name: z.string(),
    kind: tierKind,
    weight: z.int(),
    sliceMs: z.int(),
    budgetMs: z.int().nullable(),
    periodMs: z.int().nullable(),
    taskCount: z.int().meta({ description: 'Without archived tasks. For a tenant, its own.' }),
    prices: z.array(z.object({ plan: planName, currency: z.string(), price })).meta({
      description: "This month's, in the plans that the caller may see. Placing needs a price.",
    }),
  })
  .meta({ id: 'Tier' });
export type Tier = z.infer<typeof tier>;

const share = z.number().meta({ description: "Of a device's awake time, from 0 to 1." });

export const changePreview = z
  .object({
    deviceCount: z.int().meta({ description: 'Devices with tasks that the change touches.' }),
    shares: z
      .array(
        z.object({
          task: z.string(),
          tenant: z.string(),
          before: share,
          after: share,
          deviceCount: z.int(),
        }),
      )
      .meta({ description: 'Those that change, when every task wants the CPU.' }),
    bills: z
      .array(
        z.object({
          tenant: z.string(),
          currency: z.string(),
          before: amount,
          after: amount,
          difference: amount,
          notified: z.boolean().meta({ description: 'Saving mails it and notes its bill.' }),
          change: z.string().meta({ description: 'The words in which it would be told.' }),
        }),
      )
      .meta({ description: 'Estimates for a whole month, before tax.' }),
    assumption: z.string(),
  })
  .meta({ id: 'ChangePreview' });
export type ChangePreview = z.infer<typeof changePreview>;
