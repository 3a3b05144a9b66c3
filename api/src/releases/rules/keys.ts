import { createHash, createPublicKey, type KeyObject } from 'node:crypto';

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
