import { isSignedBy } from '@sublet/api/pki/rules/statements';
import { keyOfPoint } from '@sublet/api/releases/rules/keys';
import { DEFAULT_SLOT_BYTES } from '@sublet/api/releases/rules/slot';
import { releaseFacts, releaseStatement, type UpdateOffer } from '@sublet/schemas/mqtt/update';
import { z } from 'zod';

const imageContent = releaseFacts.pick({ size: true, sha256: true });
export type ImageContent = z.infer<typeof imageContent>;

const runningImage = releaseFacts
  .pick({ chip: true, project: true, securityVersion: true, digest: true })
  .extend({
    version: z.string(),
    /** Absent from a factory image: see `measureImage`. */
    content: imageContent.optional(),
  });
export type RunningImage = z.infer<typeof runningImage>;

/** What outlasts the simulator's own process: the confirmed image, and an attempt that failed. */
export const flash = z.object({
  image: runningImage,
  failure: z.object({ attempt: z.int(), reason: z.string() }).optional(),
});
export type Flash = z.infer<typeof flash>;

function isSigned(offer: UpdateOffer, point: Buffer): boolean {
  return isSignedBy(keyOfPoint(point), releaseStatement(offer), offer.signature);
}

/** The firmware's checks before it downloads anything, in the firmware's order. */
export function refusalOf(offer: UpdateOffer, running: RunningImage, keys: Buffer[]) {
  if (offer.size === 0) return 'malformed';
  if (offer.chip !== running.chip) return 'wrong_chip';
  if (offer.project !== running.project) return 'wrong_project';
  if (offer.securityVersion < running.securityVersion) return 'security_version';
  if (offer.size > DEFAULT_SLOT_BYTES) return 'too_large';
  return keys.some((point) => isSigned(offer, point)) ? undefined : 'bad_signature';
}
