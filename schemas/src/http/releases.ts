import { z } from 'zod';
import { releaseFacts } from '../mqtt/update.ts';

export const MAX_IMAGE_BYTES = 16 * 1024 * 1024;

export const imageFacts = releaseFacts.extend({
  version: z.string(),
  idfVersion: z.string(),
  compiled: z.string().meta({ description: 'The date and time, as the compiler wrote them.' }),
  segmentCount: z.int(),
  hasHash: z.boolean().meta({ description: 'A SHA-256 hash is appended.' }),
  secureBoot: z.literal([1, 2]).nullable().meta({ description: "The block's version, if any." }),
});
export type ImageFacts = z.infer<typeof imageFacts>;
