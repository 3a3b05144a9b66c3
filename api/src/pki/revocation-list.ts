import * as asn from '@peculiar/asn1-x509';
import type { Issuer } from './issuer.ts';
import { backdate, toPem } from './keys.ts';
import { ECDSA_WITH_SHA256, encodeSerial, signBody } from './signing.ts';

export interface Revocation {
  /** Hex, as returned when the certificate was issued. */
  serial: string;
  revokedAt: Date;
}

/** Not through X509CrlGenerator, which compares every entry with every other. */
export function buildRevocationList(
  issuer: Issuer,
  entries: readonly Revocation[],
  now: Date,
): string {
  const revoked = entries.map(
    ({ serial, revokedAt }) =>
      new asn.RevokedCertificate({
        userCertificate: encodeSerial(serial),
        revocationDate: new asn.Time(revokedAt),
      }),
  );
  const body = new asn.TBSCertList({
    version: asn.Version.v2,
    signature: ECDSA_WITH_SHA256,
    issuer: issuer.name,
    thisUpdate: new asn.Time(backdate(now)),
    // The broker refuses every device once the list expires, so it lasts as long as the authority.
    nextUpdate: new asn.Time(issuer.notAfter),
    revokedCertificates: revoked.length > 0 ? revoked : undefined,
  });
  return toPem(signBody(issuer, body), 'X509 CRL');
}
