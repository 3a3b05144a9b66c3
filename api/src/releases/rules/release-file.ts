import { createPrivateKey } from 'node:crypto';
import { TRAILER_BYTES } from '@sublet/schemas/http/releases';
import { releaseStatement } from '@sublet/schemas/mqtt/update';
import * as statements from '../../pki/rules/statements.ts';
import { type ImageFacts, readImage } from './image.ts';
import { type Key, KEY_ID_BYTES, keyIdOf, keyOfPoint, publicPoint } from './keys.ts';
import { asBuffer } from './layout.ts';
import { ImageError } from './refusals.ts';

// A release file is the image, then R and S, the key's id, and this.
const MAGIC = Buffer.from('SUBLETR1');
const SIGNATURE_BYTES = 64;

export interface Seal {
  /** R and S in hex. */
  signature: string;
  keyId: string;
}

export interface SignedImage extends Seal {
  image: Buffer;
  facts: ImageFacts;
}

/** Reads an image that may be signed. It does not say whether the signature is good. */
export function readImageOrRelease(bytes: Uint8Array) {
  const file = asBuffer(bytes);
  const isSigned = file.length >= TRAILER_BYTES && file.subarray(-MAGIC.length).equals(MAGIC);
  if (!isSigned) return { image: file, facts: readImage(file), seal: null };

  const image = file.subarray(0, -TRAILER_BYTES);
  const trailer = file.subarray(-TRAILER_BYTES);
  const seal: Seal = {
    signature: trailer.toString('hex', 0, SIGNATURE_BYTES),
    keyId: trailer.toString('hex', SIGNATURE_BYTES, SIGNATURE_BYTES + KEY_ID_BYTES),
  };
  return { image, facts: readImage(image), seal };
}

function requireDigest({ digest }: ImageFacts): void {
  if (/[^0]/.test(digest)) return;
  throw new ImageError(
    'no_digest',
    'The image has no ELF hash, by which devices say what they run. ' +
      'Build it with idf.py, or give elf2image --elf-sha256-offset 0xb0.',
  );
}

/** Reads a release file. Check its signature with `isSignedBy`. */
export function readRelease(file: Uint8Array): SignedImage {
  const { image, facts, seal } = readImageOrRelease(file);
  if (!seal) {
    throw new ImageError(
      'unsigned',
      'The image is unsigned. Run sublet release sign on it, and use the .release file.',
    );
  }
  requireDigest(facts);
  return { image, facts, ...seal };
}

export function trailerOf({ signature, keyId }: Seal): Buffer {
  return Buffer.concat([Buffer.from(signature + keyId, 'hex'), MAGIC]);
}

/** Gives the release file. Given one, it replaces the signature. */
export function signImage(bytes: Uint8Array, privateKey: Key): Buffer {
  const { image, facts } = readImageOrRelease(bytes);
  requireDigest(facts);
  const keyId = keyIdOf(publicPoint(privateKey));
  const key = typeof privateKey === 'string' ? createPrivateKey(privateKey) : privateKey;
  const signature = statements.signStatement(releaseStatement(facts), key);
  return Buffer.concat([image, trailerOf({ signature, keyId })]);
}

export function isSignedBy({ facts, signature }: SignedImage, point: Buffer): boolean {
  return statements.isSignedBy(keyOfPoint(point), releaseStatement(facts), signature);
}
