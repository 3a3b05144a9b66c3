import { createHash, createPublicKey, type KeyObject } from 'node:crypto';
import { holdsPrivateKey, IS_PRIVATE_KEY } from '@sublet/schemas/http/releases';

const UNCOMPRESSED = 0x04;
const COORDINATE_BYTES = 32;
export const KEY_ID_BYTES = 8;

/** A key object, or a key in PEM. Where a public key is wanted, a private one also serves. */
export type Key = KeyObject | string;

export function isP256(key: KeyObject): boolean {
  return key.asymmetricKeyDetails?.namedCurve === 'prime256v1';
}

/** The 65 bytes by which an image trusts a key: 0x04, X and Y. */
export function publicPoint(key: Key): Buffer {
  const publicKey = typeof key !== 'string' && key.type === 'public' ? key : createPublicKey(key);
  if (!isP256(publicKey)) throw new RangeError('A release key is an ECDSA key on the curve P-256.');
  const { x = '', y = '' } = publicKey.export({ format: 'jwk' });
  return Buffer.concat([
    Buffer.of(UNCOMPRESSED),
    Buffer.from(x, 'base64url'),
    Buffer.from(y, 'base64url'),
  ]);
}

export function keyOfPoint(point: Buffer): KeyObject {
  const x = point.toString('base64url', 1, 1 + COORDINATE_BYTES);
  const y = point.toString('base64url', 1 + COORDINATE_BYTES);
  return createPublicKey({ format: 'jwk', key: { kty: 'EC', crv: 'P-256', x, y } });
}

export function keyIdOf(point: Uint8Array): string {
  return createHash('sha256').update(point).digest().toString('hex', 0, KEY_ID_BYTES);
}

export class KeyError extends Error {}

const PUBLIC_KEY_BLOCK = /-----BEGIN PUBLIC KEY-----([^-]*)-----END PUBLIC KEY-----/g;
const USE_KEYGEN = 'Use the .pub file that sublet release keygen writes.';

function parsePublicKey(base64: string): KeyObject {
  try {
    return createPublicKey({ key: Buffer.from(base64, 'base64'), format: 'der', type: 'spki' });
  } catch {
    throw new KeyError('The key is damaged. Copy the whole .pub file again.');
  }
}

/** The point of the one public key in a text, however it is wrapped. No refusal quotes the text. */
export function readPublicKey(text: string): Buffer {
  if (holdsPrivateKey(text)) throw new KeyError(IS_PRIVATE_KEY);
  const [block, another] = text.matchAll(PUBLIC_KEY_BLOCK);
  if (!block) throw new KeyError(`This is not a whole public key in PEM. ${USE_KEYGEN}`);
  if (another) throw new KeyError('This holds several keys. Give one at a time.');

  const key = parsePublicKey(block[1] ?? '');
  if (!isP256(key)) throw new KeyError(`Devices check only keys on the curve P-256. ${USE_KEYGEN}`);
  return publicPoint(key);
}

export function pemOfPoint(point: Buffer): string {
  return keyOfPoint(point).export({ format: 'pem', type: 'spki' }).toString();
}
