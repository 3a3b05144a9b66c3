import { type KeyObject, sign, verify } from 'node:crypto';

// Devices give R and S side by side, which spares them DER.
const R_AND_S = 'ieee-p1363';

/** ECDSA over the statement's SHA-256, as R and S in hex. */
export function signStatement(statement: string, key: KeyObject): string {
  return sign('sha256', Buffer.from(statement), { key, dsaEncoding: R_AND_S }).toString('hex');
}

export function isSignedBy(key: KeyObject, statement: string, signatureHex: string): boolean {
  if (key.asymmetricKeyDetails?.namedCurve !== 'prime256v1') return false;
  const signature = Buffer.from(signatureHex, 'hex');
  return verify('sha256', Buffer.from(statement), { key, dsaEncoding: R_AND_S }, signature);
}
