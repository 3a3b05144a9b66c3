import { sign } from 'node:crypto';
import { AsnConvert } from '@peculiar/asn1-schema';
import { AlgorithmIdentifier } from '@peculiar/asn1-x509';
import { BIT_STRING, element, SEQUENCE } from './der.ts';
import type { Issuer } from './issuer.ts';

const ECDSA_WITH_SHA256 = new AlgorithmIdentifier({ algorithm: '1.2.840.10045.4.3.2' });
const NO_UNUSED_BITS = Buffer.of(0);

export const ENCODED_ALGORITHM = Buffer.from(AsnConvert.serialize(ECDSA_WITH_SHA256));

/** The DER of a signed certificate or revocation list. */
export function signBody(issuer: Issuer, encoded: Buffer): Buffer {
  const signature = sign('sha256', encoded, issuer.key);
  return element(
    SEQUENCE,
    encoded,
    ENCODED_ALGORITHM,
    element(BIT_STRING, NO_UNUSED_BITS, signature),
  );
}
