import { createHash } from 'node:crypto';
import type { Report } from '@sublet/schemas/mqtt/report';
import { attestationStatement, type Challenge } from '@sublet/schemas/mqtt/signed';
import type { RunningImage } from '../updates/flash.ts';
import { measureImage } from '../updates/stand-in.ts';
import type { Identity } from './identity.ts';

const HASH_OF_NOTHING = createHash('sha256').digest('hex');

/**
 * A device keeps its image's hash and not its bytes, so it cannot hash a part. Only a challenge
 * that was meant for another image asks for one.
 */
function measure(image: RunningImage, wantedBytes: number) {
  if (wantedBytes === 0) return { imageBytes: 0, imageSha256: HASH_OF_NOTHING };
  const { size, sha256 } = measureImage(image);
  return wantedBytes >= size ? { imageBytes: size, imageSha256: sha256 } : undefined;
}

/** Answers each challenge once. */
export class Attester {
  readonly #identity: Identity;
  #answeredNonce: string | undefined;

  constructor(identity: Identity) {
    this.#identity = identity;
  }

  /** `challenge` must be that of the desired version which the report confirms. */
  stamp(report: Report, challenge: Challenge | undefined, image: RunningImage): Report {
    if (!challenge || report.final || challenge.nonce === this.#answeredNonce) return report;
    const measured = measure(image, challenge.imageBytes);
    if (!measured) return report;

    const { id, sign } = this.#identity;
    const answer = { nonce: challenge.nonce, digest: image.digest, ...measured, programs: [] };
    this.#answeredNonce = challenge.nonce;
    const signature = sign(attestationStatement(id, answer));
    return { ...report, attestation: { ...answer, signature }, ack: true };
  }
}
