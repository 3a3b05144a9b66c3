import { z } from 'zod';
import { imageDigest } from './diagnosis.ts';
import { signature } from './signed.ts';

const whole = z.int().min(0);

export const MAX_CHUNK_BYTES = 32 * 1024;

/** What a release's signature covers. All of it is read from the image. */
export const releaseFacts = z.object({
  chip: z.string(),
  project: z.string(),
  securityVersion: whole,
  size: whole,
  sha256: imageDigest.meta({ description: 'Of the whole image.' }),
  digest: imageDigest.meta({ description: 'What a device that runs it reports.' }),
});
export type ReleaseFacts = z.infer<typeof releaseFacts>;

/** The signed text. Devices write the same, so its order and spelling are fixed. */
export function releaseStatement(facts: ReleaseFacts): string {
  const { chip, project, securityVersion, size, sha256, digest } = facts;
  return JSON.stringify({ subletRelease: 1, chip, project, securityVersion, size, sha256, digest });
}

export const updateOffer = releaseFacts.extend({
  attempt: whole.meta({ description: 'Higher for each try. One that failed is not tried again.' }),
  signature,
});
export type UpdateOffer = z.infer<typeof updateOffer>;

/** A device's request for part of the image that it was offered. */
export const fetchRequest = z.object({
  sha256: imageDigest,
  offset: whole,
  size: z.int().min(1).max(MAX_CHUNK_BYTES),
});
export type FetchRequest = z.infer<typeof fetchRequest>;

/** A chunk begins with the first 8 bytes of the image's SHA-256, and its offset as 4, little-endian. */
export const CHUNK_HEADER_BYTES = 12;
