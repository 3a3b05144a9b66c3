import { z } from 'zod';
import { id, programId } from '../ids.ts';
import { advisory, health, inventory } from './diagnosis.ts';
import {
  attestation,
  MAX_SIGNED_TASKS,
  type ReceiptFacts,
  type ReportedReceipt,
  reportedReceipt,
} from './signed.ts';

export const MAX_MESSAGE_BYTES = 64 * 1024;
export const MAX_TASK_ENTRIES = 64;
export const MAX_EVENTS = 64;

/** A total since the epoch began, at most 2^53 - 1. */
const counter = z.int().min(0);

/** A name that the device chose. */
export const deviceToken = z
  .string()
  .regex(/^[\x20-\x7e]{1,64}$/, 'must be 1 to 64 printable ASCII characters');

export const taskEntry = z.object({
  task: id,
  tier: id,
  ticks: counter,
  slices: counter.nullish(),
  preemptions: counter.nullish(),
  preemptedTicks: counter.nullish().meta({ description: 'Ticks in turns that were preempted.' }),
});
export type TaskEntry = z.infer<typeof taskEntry>;

export const reportedBan = z.object({
  task: id,
  cause: deviceToken.nullish(),
  remainingMs: counter.nullish().meta({ description: 'Absent for a ban with no end.' }),
});

export const deviceEvent = z.object({
  id: z.union([counter, deviceToken]).meta({ description: 'Unique within the epoch.' }),
  kind: deviceToken.nullish(),
  elapsedMs: counter.nullish(),
  task: id.nullish(),
  message: z.string().nullish().meta({ description: 'The first 500 characters are kept.' }),
  trap: advisory(deviceToken).meta({ description: "A crash's kind, such as `out_of_bounds`." }),
  program: advisory(programId).meta({ description: 'The program that crashed.' }),
});
export type DeviceEvent = z.infer<typeof deviceEvent>;

function hasRepeatedEntry(entries: TaskEntry[]): boolean {
  return entries.some((entry, index) => {
    const first = entries.findIndex(({ task, tier }) => task === entry.task && tier === entry.tier);
    return first !== index;
  });
}

export const report = z.object({
  epoch: deviceToken,
  seq: counter,
  elapsedMs: counter,
  // Any number passes: a wrong clock must not cost the report.
  time: z.number().nullish().meta({ description: 'Unix time in milliseconds.' }),
  wakeCycles: counter.nullish(),
  sleepMs: counter.nullish(),
  tasks: z
    .array(taskEntry)
    .max(MAX_TASK_ENTRIES, { error: `must have at most ${MAX_TASK_ENTRIES} entries`, abort: true })
    .refine((entries) => !hasRepeatedEntry(entries), 'must list each task and tier once'),
  banned: z.array(reportedBan).max(MAX_TASK_ENTRIES).nullish(),
  events: z.array(deviceEvent).max(MAX_EVENTS).nullish(),
  desiredVersion: counter.nullish(),
  nextReportMs: counter.nullish(),
  sleeping: z.boolean().nullish(),
  ack: z.boolean().nullish(),
  final: z.boolean().nullish(),
  health: advisory(health),
  inventory: advisory(inventory),
  receipts: advisory(z.array(reportedReceipt).max(MAX_SIGNED_TASKS)),
  attestation: advisory(attestation),
});
export type Report = z.infer<typeof report>;

/** What a receipt in this report is a signature of. */
export function receiptFactsIn(
  device: string,
  { epoch, seq, time, tasks }: Pick<Report, 'epoch' | 'seq' | 'time' | 'tasks'>,
  { task, program }: Omit<ReportedReceipt, 'signature'>,
): ReceiptFacts {
  const tiers = tasks
    .filter((entry) => entry.task === task)
    .map(({ tier, ticks, slices, preemptions }) => ({
      tier,
      ticks,
      slices: slices ?? 0,
      preemptions: preemptions ?? 0,
    }));
  const isTimeKnown = time != null && Number.isSafeInteger(time) && time > 0;
  return {
    device,
    epoch,
    seq,
    time: isTimeKnown ? time : 0,
    task,
    program: program ?? null,
    tiers,
  };
}

export const ack = z.object({ epoch: deviceToken, seq: counter });
export type Ack = z.infer<typeof ack>;
