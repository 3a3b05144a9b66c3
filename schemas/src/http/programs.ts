import { z } from 'zod';
import { serviceName } from '../grants.ts';
import { id, programId } from '../ids.ts';
import { imageDigest } from '../mqtt/diagnosis.ts';
import { MAX_CHILDREN } from '../partitions.ts';
import { instant, pageOf, pageQuery, textLine } from './common.ts';
import { MAX_IMAGE_BYTES } from './releases.ts';
import { MAX_TASK_BYTES } from './tasks.ts';
import { changePreview } from './tiers.ts';

/** With its custom sections, which may hold debugging information. */
export const MAX_MODULE_BYTES = 2 * 1024 * 1024;
export const DEFAULT_STACK_BYTES = 4096;
export const MIN_STACK_BYTES = 256;
export const MAX_LABEL_LENGTH = 100;
const MAX_IMAGE_PROGRAMS = 1000;

export const target = z.enum(['esp32s3', 'esp32c3', 'esp32c6', 'linux']).meta({ id: 'Target' });
export type Target = z.infer<typeof target>;

export const programState = z
  .enum([
    'uploaded',
    'approved',
    'released',
    'running',
    'superseded',
    'rejected',
    'withdrawn',
    'revoked',
  ])
  .meta({ id: 'ProgramState' });
export type ProgramState = z.infer<typeof programState>;

export const program = z
  .object({
    id: z.string(),
    task: z.string(),
    tenant: z.string(),
    tenantName: z.string(),
    colourIndex: z.int(),
    label: z.string().nullable(),
    child: z.string().nullable().meta({
      description: 'The name by which its task starts it as a child. Null for a main program.',
    }),
    copies: z.int().meta({ description: 'How many of a child program can run at once.' }),
    state: programState,
    current: z.boolean().meta({ description: "The one that goes into the task's next images." }),
    sha256: z.string().meta({ description: 'Of the file as it was uploaded.' }),
    fileBytes: z.int(),
    codeBytes: z.int().meta({ description: 'Without custom sections. This is what is billed.' }),
    minMemoryBytes: z.int().meta({ description: 'Its data and its shadow stack.' }),
    stackBytes: z.int().meta({ description: 'The native stack that it asks for.' }),
    memoryBytes: z.int().meta({ description: 'The linear memory that it asks for.' }),
    imports: z.array(z.string()).meta({ description: 'The host calls that it uses.' }),
    needs: z.array(z.string()).meta({ description: 'The grants that it asks for.' }),
    deviceCount: z.int().meta({ description: 'Devices that its task is placed on.' }),
    runningCount: z.int().meta({ description: 'Those of them that have it set up.' }),
    uploadedAt: instant,
    uploadedBy: z.string().nullable().meta({ description: 'Null to a tenant.' }),
    decidedAt: instant.nullable(),
    decidedBy: z.string().nullable().meta({ description: 'Null to a tenant.' }),
    reason: z.string().nullable().meta({ description: 'Given with the latest decision.' }),
    releasedAt: instant.nullable().meta({ description: 'When an image first held it.' }),
  })
  .meta({ id: 'Program' });
export type Program = z.infer<typeof program>;

export const programPage = pageOf(program).extend({
  total: z.int().meta({ description: 'Programs that match, on all pages.' }),
});

export const programDevices = z
  .object({
    running: z.int(),
    noProgram: z.int().meta({ description: 'Their image holds none of its programs.' }),
    noMemory: z.int().meta({ description: 'They could not set its stack and memory aside.' }),
    noRoom: z.int().meta({ description: 'They have more tasks than they can hold.' }),
    unreported: z.int().meta({ description: 'They have not said yet.' }),
  })
  .meta({ id: 'ProgramDevices', description: 'The devices that the task is placed on.' });
export type ProgramDevices = z.infer<typeof programDevices>;

export const taskProgramPage = programPage.extend({
  current: program.nullable(),
  devices: programDevices,
});

export const programParams = z.object({ id: programId });

export const programQuery = pageQuery.extend({
  status: z.enum(['waiting', 'approved', 'closed']).optional().meta({
    description: 'Archived tasks have none waiting. Closed is rejected, withdrawn or revoked.',
  }),
  tenant: id.optional(),
  task: id.optional(),
});
export type ProgramQuery = z.infer<typeof programQuery>;

/** So that a form can send its empty fields. */
function blankOr<Schema extends z.ZodType>(schema: Schema) {
  const isBlank = (value: unknown) => typeof value === 'string' && value.trim() === '';
  return z.preprocess((value) => (isBlank(value) ? undefined : value), schema.optional());
}

function bytesFrom(least: number) {
  const rule = `must be a whole number of bytes from ${least} to ${MAX_TASK_BYTES}`;
  return z.coerce.number(rule).int(rule).min(least, rule).max(MAX_TASK_BYTES, rule);
}

const copiesRule = `must be a whole number from 1 to ${MAX_CHILDREN}`;
const copies = z.coerce
  .number(copiesRule)
  .int(copiesRule)
  .min(1, copiesRule)
  .max(MAX_CHILDREN, copiesRule);

export const uploadQuery = z.strictObject({
  child: blankOr(serviceName).meta({ description: 'Makes it the child program of this name.' }),
  copies: blankOr(copies).meta({ description: 'Of a child, that can run at once. By default 1.' }),
  label: blankOr(textLine(MAX_LABEL_LENGTH)).meta({ description: 'Such as a version.' }),
  stackBytes: blankOr(bytesFrom(MIN_STACK_BYTES)).meta({
    description: `The native stack, for call frames. By default ${DEFAULT_STACK_BYTES}.`,
  }),
  memoryBytes: blankOr(bytesFrom(0)).meta({
    description: 'All of its linear memory. By default its least, rounded up to whole KiB.',
  }),
});
export type UploadQuery = z.infer<typeof uploadQuery>;

const reason = textLine(500).meta({ description: 'The tenant sees it.' });
export const optionalReason = z.strictObject({ reason: reason.nullish() });
export const requiredReason = z.strictObject({ reason });

const reservation = z
  .object({ stackBytes: z.int(), memoryBytes: z.int(), codeBytes: z.int() })
  .meta({ id: 'Reservation' });
export type Reservation = z.infer<typeof reservation>;

export const programReview = z
  .object({
    before: reservation,
    after: reservation.meta({ description: 'More than it asks while an older one needs more.' }),
    impact: changePreview,
  })
  .meta({ id: 'ProgramReview' });
export type ProgramReview = z.infer<typeof programReview>;

/** A program that belongs in a fleet's next image. */
export const fleetProgram = z.object({ id: programId, task: z.string(), sha256: z.string() });
export type FleetProgram = z.infer<typeof fleetProgram>;

export const fleetPrograms = z.object({ programs: z.array(fleetProgram) });

const imagePrograms = z
  .array(z.object({ id: programId, flashBytes: z.int().min(0).max(MAX_TASK_BYTES) }))
  .max(MAX_IMAGE_PROGRAMS)
  .refine(
    (programs) => new Set(programs.map((each) => each.id)).size === programs.length,
    'must not name a program twice',
  );

export const newImage = z.object({
  target,
  version: textLine(64),
  digest: imageDigest,
  programs: imagePrograms,
  file: z
    .object({ sizeBytes: z.int().min(1).max(MAX_IMAGE_BYTES), sha256: imageDigest })
    .optional()
    .meta({
      description: 'Of the image as it is flashed. Devices that run it attest against this.',
    }),
});
export type NewImage = z.infer<typeof newImage>;

export const image = z
  .object({
    digest: z.string(),
    target,
    version: z.string(),
    programs: z.array(z.object({ id: z.string(), task: z.string(), flashBytes: z.int() })),
    deviceCount: z.int().meta({ description: "The fleet's devices that report it." }),
    recordedAt: instant,
    recordedBy: z.string(),
  })
  .meta({ id: 'Image' });
export type Image = z.infer<typeof image>;
