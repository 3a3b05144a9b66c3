/**
 * What a device signs with its own TLS key. Each statement is lines of text, which devices write
 * the same, so their order and spelling are fixed. No value can hold a line break.
 */
import { z } from 'zod';
import { id } from '../ids.ts';
import { imageDigest } from './diagnosis.ts';

export const MAX_SIGNED_TASKS = 64;

const whole = z.int().min(0);

export const sha256 = imageDigest;

export const signature = z
  .string()
  .regex(/^[0-9a-f]{128}$/, 'must be 128 hex digits')
  .meta({ description: 'ECDSA with P-256 and SHA-256: R and S in hex.' });

const nonce = z.string().regex(/^[0-9a-f]{32}$/, 'must be 32 hex digits');

/** A task's receipt as it travels. The counters that it signs are those of the report around it. */
export const reportedReceipt = z.object({
  task: id,
  program: sha256.nullish().meta({ description: 'The SHA-256 of its module, if that is known.' }),
  signature,
});
export type ReportedReceipt = z.infer<typeof reportedReceipt>;

export interface SignedCounters {
  tier: string;
  ticks: number;
  slices: number;
  preemptions: number;
}

/** One task's totals in one epoch, as of report `seq`. It says nothing of any other task. */
export interface ReceiptFacts {
  device: string;
  epoch: string;
  seq: number;
  /** Unix milliseconds, or 0 from a device that does not know the time. */
  time: number;
  task: string;
  program: string | null;
  /** Every tier in which the task has run in the epoch, in the report's order. */
  tiers: SignedCounters[];
}

function asLines(lines: string[]): string {
  return lines.map((line) => `${line}\n`).join('');
}

export function receiptStatement(facts: ReceiptFacts): string {
  return asLines([
    'sublet receipt 1',
    `device ${facts.device}`,
    `epoch ${facts.epoch}`,
    `seq ${facts.seq}`,
    `time ${facts.time}`,
    `task ${facts.task}`,
    `program ${facts.program ?? 'unknown'}`,
    ...facts.tiers.map((one) => `tier ${one.tier} ${one.ticks} ${one.slices} ${one.preemptions}`),
  ]);
}

export const challenge = z.object({
  nonce,
  imageBytes: whole.meta({ description: 'How much of the running image to hash, from its start.' }),
});
export type Challenge = z.infer<typeof challenge>;

export const attestation = z.object({
  nonce,
  digest: imageDigest.meta({ description: "The running image's, as in the inventory." }),
  imageBytes: whole.meta({ description: 'How much was hashed: less than asked if there is less.' }),
  imageSha256: sha256,
  programs: z
    .array(z.object({ task: id, sha256 }))
    .max(MAX_SIGNED_TASKS)
    .meta({ description: 'Each task that has a program set up, with the hash of its module.' }),
  signature,
});
export type Attestation = z.infer<typeof attestation>;

export function attestationStatement(device: string, answer: Omit<Attestation, 'signature'>) {
  return asLines([
    'sublet attestation 1',
    `device ${device}`,
    `nonce ${answer.nonce}`,
    `digest ${answer.digest}`,
    `image ${answer.imageBytes} ${answer.imageSha256}`,
    ...answer.programs.map((program) => `program ${program.task} ${program.sha256}`),
  ]);
}
