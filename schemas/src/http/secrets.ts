import { z } from 'zod';
import { serviceName } from '../grants.ts';
import { instant } from './common.ts';

export const MAX_SECRETS = 16;
export const MAX_SECRET_VALUE_BYTES = 1024;
/** These two count names and values. */
export const MAX_TASK_SECRET_BYTES = 2048;
export const MAX_DEVICE_SECRET_BYTES = 8192;
/** Each one makes all of the task's devices write to flash, which other tenants share. */
export const MAX_SECRET_CHANGES_PER_DAY = 100;

/** Room for the largest value as hex, with white space. */
const MAX_VALUE_CHARACTERS = 4096;

export const secretUse = z.enum(['read', 'mac', 'sign']).meta({
  description: 'The program can read a `read` value. It can only use a `mac` or `sign` key.',
});
export type SecretUse = z.infer<typeof secretUse>;

export const newSecret = z.strictObject({
  use: secretUse,
  value: z
    .string()
    .max(MAX_VALUE_CHARACTERS, `must be at most ${MAX_VALUE_CHARACTERS} characters`)
    .optional()
    .meta({
      description: 'For `sign`, a P-256 private key in PEM. Leave it out to have one made.',
    }),
  encoding: z.enum(['text', 'base64', 'hex']).default('text'),
});
export type NewSecret = z.infer<typeof newSecret>;

export const secret = z
  .object({
    name: serviceName,
    use: secretUse,
    sizeBytes: z.int().meta({ description: 'Of its name and value, which is what is billed.' }),
    publicKey: z.string().nullable().meta({ description: 'PEM, for a `sign` key.' }),
    changedAt: instant,
    changedBy: z.enum(['tenant', 'manufacturer']),
    readable: z.boolean().meta({
      description: 'False if the server has lost the key that encrypted it. Set it again.',
    }),
    confirmedCount: z.int().meta({ description: 'The devices that have this value.' }),
  })
  .meta({ id: 'Secret' });
export type Secret = z.infer<typeof secret>;

export const secretDelivery = z
  .object({
    placed: z.int(),
    pending: z.int().meta({ description: 'Yet to confirm the last change to the task.' }),
    withoutKey: z.int().meta({ description: 'With no valid certificate to seal them to.' }),
    withoutService: z.int().meta({ description: 'With firmware that lacks the secrets service.' }),
    refused: z.int().meta({ description: 'Reported that they could not open them.' }),
    heldBack: z.int().meta({ description: 'Sent none: unreadable, or desired state is full.' }),
  })
  .meta({ id: 'SecretDelivery', description: "Counts of the task's devices." });
export type SecretDelivery = z.infer<typeof secretDelivery>;

export const taskSecrets = z
  .object({ items: z.array(secret), totalBytes: z.int(), devices: secretDelivery })
  .meta({ id: 'TaskSecrets' });
export type TaskSecrets = z.infer<typeof taskSecrets>;
