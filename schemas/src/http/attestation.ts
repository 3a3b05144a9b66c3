import { z } from 'zod';
import { instant } from './common.ts';

export const attestationState = z
  .enum(['verified', 'stale', 'mismatched', 'unverified'])
  .meta({ id: 'AttestationState' });
export type AttestationState = z.infer<typeof attestationState>;

export const attestationCause = z
  .enum([
    'matches',
    'image_changed',
    'unanswered',
    'too_old',
    'wrong_key',
    'replayed',
    'image_altered',
    'other_image',
    'program_unknown',
    'image_unknown',
    'never_answered',
    'unsupported',
  ])
  .meta({ id: 'AttestationCause' });
export type AttestationCause = z.infer<typeof attestationCause>;

const measurement = z.object({
  digest: z.string(),
  imageBytes: z.int(),
  measuredSha256: z.string(),
  expectedSha256: z.string().nullable().meta({ description: 'Null if the image is not known.' }),
  programs: z.array(
    z.object({
      task: z.string(),
      sha256: z.string(),
      isUploaded: z.boolean().meta({ description: 'These bytes were uploaded for this task.' }),
    }),
  ),
});
export type Measurement = z.infer<typeof measurement>;

export const deviceAttestation = z
  .object({
    state: attestationState,
    cause: attestationCause,
    reason: z.string().meta({ description: 'The cause, in words.' }),
    canAttest: z.boolean().meta({ description: 'Its firmware has the service.' }),
    answeredAt: instant.nullable().meta({ description: 'Of the answer that gave this verdict.' }),
    verifiedAt: instant
      .nullable()
      .meta({ description: 'When the challenge was issued that it last passed.' }),
    awaitedSince: instant.nullable().meta({ description: 'Null unless an answer is awaited.' }),
    measurement: measurement
      .nullable()
      .meta({ description: 'Null without an answer that was its own and current.' }),
    waiver: z.object({ at: instant, by: z.string() }).nullable(),
    refusedReplays: z.int().meta({ description: 'Answers to a nonce that was not current.' }),
    replayedAt: instant.nullable(),
  })
  .meta({ id: 'DeviceAttestation' });
export type DeviceAttestation = z.infer<typeof deviceAttestation>;

export const taskAttestation = z
  .object({
    programs: z
      .array(
        z.object({
          id: z.string(),
          label: z.string().nullable(),
          sha256: z.string().meta({ description: 'Of the file that was uploaded.' }),
          attested: z.int(),
          stale: z.int(),
          mismatched: z.int(),
          notChecked: z.int(),
        }),
      )
      .meta({ description: "Those that the task's devices say they run, newest first." }),
    withoutProgram: z.int().meta({ description: 'Devices that name none of its programs.' }),
    mismatchedWithoutProgram: z.int().meta({ description: 'Of those, the mismatched.' }),
  })
  .meta({ id: 'TaskAttestation' });
export type TaskAttestation = z.infer<typeof taskAttestation>;
