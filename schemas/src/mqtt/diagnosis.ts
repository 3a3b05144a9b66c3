import { z } from 'zod';
import { id, programId } from '../ids.ts';
import { MAX_CHILDREN } from '../partitions.ts';

const whole = z.int().min(0);
const word = z.string().regex(/^[\x20-\x7e]{1,64}$/);

/** A part that is dropped if it is malformed: it must not cost the report, or the inventory, the rest. */
export function advisory<Schema extends z.ZodType>(schema: Schema) {
  return schema.nullish().catch(undefined);
}

export const health = z.object({
  resetReason: word.nullish().meta({
    description: 'Of the last reset that was not a wake from deep sleep.',
  }),
  signalDbm: z.int().min(-127).max(0).nullish(),
  freeHeapBytes: whole.nullish(),
  lowestFreeHeapBytes: whole.nullish(),
  deadlineMisses: whole.nullish().meta({ description: 'Since that reset.' }),
});
export type Health = z.infer<typeof health>;

export const imageDigest = z.string().regex(/^[0-9a-f]{64}$/, 'must be 64 hex digits');

const child = z.object({
  id: whole,
  parent: whole.nullish().meta({ description: "Absent for a child of the task's main program." }),
  name: word,
  memoryBytes: whole,
  rightBits: whole.meta({
    description: "A bit for each of the task's `rights`, the first lowest.",
  }),
  cpuUs: whole.meta({ description: "Since it started, with its descendants'." }),
});

const family = z.object({
  task: id,
  memoryBytes: whole,
  rights: z
    .array(z.string().regex(/^[\x20-\x7e]{1,80}$/))
    .max(32)
    .nullish(),
  children: z.array(child).max(MAX_CHILDREN).nullish(),
});
export type ReportedFamily = z.infer<typeof family>;

/** What a device holds and runs. It is sent when it changes, until a report with it is answered. */
export const inventory = z.object({
  firmware: z.object({
    chip: word,
    // It is only a label, and must not cost the inventory its digest.
    version: word.catch('unknown'),
    digest: imageDigest,
    onTrial: z.boolean().nullish().meta({ description: 'A reset would undo this image.' }),
    takesUpdates: z.boolean().nullish().meta({ description: 'It trusts a release key.' }),
  }),
  update: z
    .object({
      attempt: whole,
      stage: word.meta({ description: '`downloading`, `installing` or `failed`.' }),
      receivedBytes: whole.nullish(),
      reason: word.nullish(),
    })
    .nullish()
    .meta({ description: 'The latest attempt, unless it succeeded.' }),
  tasks: z
    .array(
      z.object({
        task: id,
        program: programId.nullish().meta({ description: 'The one that it chose.' }),
        state: word.meta({ description: '`ready`, `no_program` or `no_memory`.' }),
      }),
    )
    .max(64),
  services: advisory(z.array(word).max(32)).meta({ description: 'Those that its image has.' }),
  sensors: advisory(
    z.array(z.object({ name: word, unit: word, failing: z.boolean().nullish() })).max(16),
  ),
  calls: advisory(z.array(word).max(32)),
  partitions: advisory(z.object({ taskMemoryBytes: whole, tasks: z.array(family).max(64) })),
  files: advisory(
    z.array(z.object({ task: id, store: word, count: whole, bytes: whole })).max(128),
  ).meta({ description: "Each task's files in each store, `ram` or `flash`." }),
  mailboxes: advisory(z.array(z.object({ task: id, count: whole, bytes: whole })).max(64)).meta({
    description: 'The messages that wait for each task.',
  }),
  connection: z
    .object({
      revision: whole.meta({ description: "In use. Zero is the factory's." }),
      failedRevision: whole.nullish().meta({ description: 'Tried, and given up.' }),
    })
    .nullish(),
});
export type Inventory = z.infer<typeof inventory>;

/** The part of it that the image's services write. */
export const reportedServices = inventory.omit({
  firmware: true,
  update: true,
  tasks: true,
  connection: true,
});
export type ReportedServices = z.infer<typeof reportedServices>;
