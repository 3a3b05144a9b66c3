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

/** The same on the thread pool, so that many can be checked at once. The key must be on P-256. */
export function isSignedByAsync(key: KeyObject, statement: string, signatureHex: string) {
  const signature = Buffer.from(signatureHex, 'hex');
  const signer = { key, dsaEncoding: R_AND_S } as const;
  return new Promise<boolean>((resolve) => {
    verify('sha256', Buffer.from(statement), signer, signature, (error, isRight) => {
      resolve(error === null && isRight);
    });
  });
}
