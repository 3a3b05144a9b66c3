import { z } from 'zod';
import { amount } from '../money.ts';

export const MAX_FAILURES_PER_CHECK = 20;
export const MAX_DEVICES_PER_REASON = 5;

const ticks = z.string().regex(/^-?\d+$/);

export const proofCheck = z.enum([
  'authority',
  'certificates',
  'receipts',
  'usage',
  'counters',
  'pricing',
  'seal',
  'together',
]);
export type ProofCheck = z.infer<typeof proofCheck>;

export const proofFailure = z
  .object({
    check: proofCheck,
    item: z.string().meta({ description: 'What is at fault, such as `line ticks:standard`.' }),
    message: z.string().meta({ description: 'What is wrong with it, as a sentence.' }),
  })
  .meta({ id: 'ProofFailure' });
export type ProofFailure = z.infer<typeof proofFailure>;

export const failureList = z.object({
  failures: z
    .array(proofFailure)
    .meta({ description: `The first ${MAX_FAILURES_PER_CHECK} of each check.` }),
  failureCount: z.int().meta({ description: 'Of all of them. The invoice passes at 0.' }),
});
export type FailureList = z.infer<typeof failureList>;

export const unprovenReason = z
  .enum(['no_receipt', 'after_last_receipt', 'before_epochs', 'failed'])
  .meta({ id: 'UnprovenReason' });
export type UnprovenReason = z.infer<typeof unprovenReason>;

export const proof = failureList
  .extend({
    number: z.string(),
    currency: z.string(),
    isVoid: z.boolean(),
    authority: z.string().meta({
      description: "The SHA-256 of the authority's certificate, as OpenSSL writes a fingerprint.",
    }),
    ticks: z.object({ billed: ticks, proven: ticks, unproven: ticks }),
    provenPercent: z.string().nullable().meta({
      description: 'Rounded down to two places, so "100.00" means all. Null if no tick is billed.',
    }),
    unproven: z
      .array(
        z.object({
          reason: unprovenReason,
          ticks,
          deviceCount: z.int(),
          devices: z
            .array(z.object({ device: z.string(), ticks }))
            .meta({ description: `The ${MAX_DEVICES_PER_REASON} with the most.` }),
        }),
      )
      .meta({ description: 'Only the reasons that apply.' }),
    amounts: z
      .object({
        proven: amount,
        unproven: amount,
        other: amount.meta({ description: 'Reservations, fees, minimum and maximum.' }),
        subtotal: amount,
      })
      .meta({ description: 'Before tax. The first three sum to the subtotal.' }),
    checked: z.object({ devices: z.int(), usageRows: z.int(), receipts: z.int() }),
    remarks: z.array(z.string()).meta({ description: 'What could not be checked, as sentences.' }),
  })
  .meta({ id: 'Proof', description: "How much of an invoice its devices' receipts prove." });
export type Proof = z.infer<typeof proof>;
