import { z } from 'zod';
import { serviceName } from '../grants.ts';
import { id } from '../ids.ts';

export const MAX_DATA_BYTES = 16 * 1024;
export const MAX_DATA_ENTRIES = 64;
export const MAX_PAYLOAD_BYTES = 512;

/** What an entry takes from its task's quota, beside its payload. */
export const ENTRY_OVERHEAD_BYTES = 32;
export const DEFAULT_MESSAGE_BYTES_PER_HOUR = 256 * 1024;
export const MAX_MESSAGE_BYTES_PER_HOUR = 16 * 1024 * 1024;

export const messageKind = z.enum(['message', 'log']);
export type MessageKind = z.infer<typeof messageKind>;

function fitsWhenDecoded(base64: string): boolean {
  const digits = base64.replace(/={1,2}$/, '').length;
  return Math.floor((digits * 3) / 4) <= MAX_PAYLOAD_BYTES;
}

const dataEntry = z.object({
  task: id,
  kind: messageKind,
  topic: serviceName.nullish(),
  ageMs: z.int().min(0).meta({ description: 'How long before this message the task made it.' }),
  payload: z
    .base64()
    .refine(fitsWhenDecoded, `must hold at most ${MAX_PAYLOAD_BYTES} bytes`)
    .meta({ description: `At most ${MAX_PAYLOAD_BYTES} bytes.` }),
});
export type DataEntry = z.infer<typeof dataEntry>;

/** A batch of tasks' messages and log lines, for their tenants. */
export const data = z.object({
  id: z
    .string()
    .regex(/^[0-9a-f]{16}$/, 'must be 16 hex digits')
    .meta({ description: 'Random, and the same if the batch is sent again.' }),
  entries: z.array(dataEntry).max(MAX_DATA_ENTRIES),
  dropped: z
    .array(z.object({ task: id, count: z.uint32() }))
    .max(MAX_DATA_ENTRIES)
    .nullish()
    .meta({ description: 'Entries that the device has dropped since it last said so.' }),
});
export type Data = z.infer<typeof data>;
