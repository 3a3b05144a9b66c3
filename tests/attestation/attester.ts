import { createHash, createPrivateKey, type KeyObject, randomBytes } from 'node:crypto';
import { signStatement } from '@sublet/api/pki/rules/statements';
import {
  type Attestation,
  attestationStatement,
  type Challenge,
} from '@sublet/schemas/mqtt/signed';

export interface TestImage {
  digest: string;
  bytes: Buffer;
}

export const sha256Of = (bytes: Buffer) => createHash('sha256').update(bytes).digest('hex');

export function handBuiltImage(): TestImage {
  return { digest: randomBytes(32).toString('hex'), bytes: randomBytes(2000) };
}

/** The body with which a build records the image. */
export function recordOf({ digest, bytes }: TestImage) {
  const file = { sizeBytes: bytes.length, sha256: sha256Of(bytes) };
  return { target: 'linux', version: '1.0.0', digest, programs: [], file };
}

/** It claims the same digest, and differs by one bit. */
export function altered({ digest, bytes }: TestImage): TestImage {
  const copy = Buffer.from(bytes);
  copy.writeUInt8(copy.readUInt8(500) ^ 1, 500);
  return { digest, bytes: copy };
}

export function inventoryOf({ digest }: TestImage, tasks: object[] = [], onTrial = false) {
  const firmware = { chip: 'linux', version: '1.0.0', digest, onTrial };
  return { firmware, tasks, services: ['attestation'] };
}

interface Attester {
  id: string;
  key: string | KeyObject;
  image: TestImage;
  programs?: Attestation['programs'];
}

/** Answers as firmware does, by hashing what it runs. */
export function answerTo(challenge: Challenge, attester: Attester): Attestation {
  const { id, key, image, programs = [] } = attester;
  const measured = image.bytes.subarray(0, challenge.imageBytes);
  const answer = {
    nonce: challenge.nonce,
    digest: image.digest,
    imageBytes: measured.length,
    imageSha256: sha256Of(measured),
    programs,
  };
  const privateKey = typeof key === 'string' ? createPrivateKey(key) : key;
  return { ...answer, signature: signStatement(attestationStatement(id, answer), privateKey) };
}
