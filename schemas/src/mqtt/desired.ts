import { z } from 'zod';
import { grant, MAX_GRANTS, serviceName } from '../grants.ts';
import { id, programId } from '../ids.ts';
import { MAX_CHILD_PROGRAMS } from '../partitions.ts';
import { challenge } from './signed.ts';
import { updateOffer } from './update.ts';

const whole = z.int().min(0);

/** A device refuses a message that is over either limit whole, with the bans in it. */
export const MAX_DESIRED_BYTES = 40 * 1024;
export const MAX_DESIRED_VALUES = 2048;

export const MAX_PROGRAM_CHOICES = 4;

export const tierKind = z.enum(['shared', 'spot', 'deadline']);
export type TierKind = z.infer<typeof tierKind>;

export const schedulingPolicy = z.enum(['cooperative', 'round_robin']);
export type SchedulingPolicy = z.infer<typeof schedulingPolicy>;

const desiredChild = z.object({
  name: serviceName,
  programs: z.array(programId).max(MAX_PROGRAM_CHOICES).meta({ description: 'Newest first.' }),
  stackBytes: whole,
});
export type DesiredChild = z.infer<typeof desiredChild>;

const desiredTask = z.object({
  task: id,
  placement: whole.optional().meta({
    description: 'Differs each time that the task is placed. Its files and mail end with it.',
  }),
  tier: id,
  banned: z.boolean(),
  banCause: z.enum(['operator', 'budget']).optional(),
  bannedUntil: whole
    .optional()
    .meta({ description: 'Unix milliseconds, if the ban ends by itself.' }),
  banClearedIn: whole.optional().meta({
    description: "Drop the task's automatic ban if this is above the version applied before.",
  }),
  stackBytes: whole,
  memoryBytes: whole,
  programs: z.array(programId).max(MAX_PROGRAM_CHOICES).optional().meta({
    description: 'Newest first. The device runs the first that its image holds.',
  }),
  children: z.array(desiredChild).max(MAX_CHILD_PROGRAMS).optional().meta({
    description: 'The programs that it may start. A change to them starts the task afresh.',
  }),
  childStackBytes: whole.optional().meta({ description: "The children's part of `stackBytes`." }),
  secrets: z.string().optional().meta({
    description: "Base64, sealed to the device's key. The HTTP API shows `(hidden)`.",
  }),
  messageBytesPerHour: whole.optional().meta({
    description: 'Its quota for messages and logs. Absent: 262,144. Zero lets none out.',
  }),
  grants: z.array(grant).max(MAX_GRANTS).optional().meta({
    description: 'Sorted. A change to them starts the program afresh.',
  }),
});
export type DesiredTask = z.infer<typeof desiredTask>;

const desiredTier = z.object({
  tier: id,
  kind: tierKind,
  weight: whole,
  sliceMs: whole,
  budgetMs: whole.optional(),
  periodMs: whole.optional(),
});
export type DesiredTier = z.infer<typeof desiredTier>;

/** How to reach the server. An absent field keeps the value that the device has. */
const desiredConnection = z.object({
  revision: whole.meta({ description: 'The device tries each revision once.' }),
  brokerUrl: z.string().optional(),
  certificate: z.string().optional().meta({ description: 'PEM, for the key that it has.' }),
  wifi: z.object({ ssid: z.string(), password: z.string() }).optional(),
});
export type DesiredConnection = z.infer<typeof desiredConnection>;

/** The whole state that a device should be in. */
export const desired = z.object({
  version: whole,
  tasks: z.array(desiredTask),
  tiers: z.array(desiredTier).meta({ description: 'Those that its tasks are in.' }),
  scheduler: z.object({
    policy: schedulingPolicy,
    sliceMs: whole.meta({ description: "Every task's turn under round robin." }),
    roundsPerWake: whole,
  }),
  sleepMs: whole.meta({ description: 'Deep sleep after each wake. Zero stays awake.' }),
  reportIntervalMs: whole,
  restartIn: whole.optional().meta({
    description: 'Restart if this is above the version applied before.',
  }),
  connection: desiredConnection.optional(),
  update: updateOffer.optional(),
  attest: challenge.optional().meta({ description: 'Answer each new nonce once.' }),
});
export type Desired = z.infer<typeof desired>;
