import { sign } from 'node:crypto';
import { AsnConvert } from '@peculiar/asn1-schema';
import * as asn from '@peculiar/asn1-x509';
import type { Issuer } from './issuer.ts';

export const ECDSA_WITH_SHA256 = new asn.AlgorithmIdentifier({ algorithm: '1.2.840.10045.4.3.2' });

export const ENCODED_ALGORITHM = Buffer.from(AsnConvert.serialize(ECDSA_WITH_SHA256));
export const SEQUENCE = 0x30;
const BIT_STRING = 0x03;
const NO_UNUSED_BITS = Buffer.of(0);

/**
 * The DER of a signed certificate or revocation list. The library's generators encode the body
 * twice and parse it back, which is most of the cost of enrolling a fleet.
 */
export function signBody(issuer: Issuer, encoded: Buffer): Buffer {
  const signature = sign('sha256', encoded, issuer.key);
  return element(
    SEQUENCE,
    encoded,
    ENCODED_ALGORITHM,
    element(BIT_STRING, NO_UNUSED_BITS, signature),
  );
}

export function element(tag: number, ...parts: Buffer[]): Buffer {
  const content = Buffer.concat(parts);
  return Buffer.concat([Buffer.of(tag, ...encodeLength(content.length)), content]);
}

function encodeLength(length: number): number[] {
  if (length < 0x80) return [length];
  const bytes: number[] = [];
  for (let rest = length; rest > 0; rest >>>= 8) bytes.unshift(rest & 0xff);
  return [0x80 | bytes.length, ...bytes];
}

export function checkSerial(serial: string): void {
  if (!/^[4-7][0-9a-f]{31}$/i.test(serial)) {
    throw new RangeError(`"${serial}" is not a serial number that this authority issues.`);
  }
}

export function encodeSerial(serial: string): ArrayBuffer {
  checkSerial(serial);
  return Uint8Array.from(Buffer.from(serial, 'hex')).buffer;
}
