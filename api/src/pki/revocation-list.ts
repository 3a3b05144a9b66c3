import { KeyObject, sign } from 'node:crypto';
import { AsnConvert } from '@peculiar/asn1-schema';
import * as asn from '@peculiar/asn1-x509';
import type { Issuer } from './issuer.ts';
import { backdate, toPem } from './keys.ts';

export interface Revocation {
  /** Hex, as returned when the certificate was issued. */
  serial: string;
  revokedAt: Date;
}

const ECDSA_WITH_SHA256 = new asn.AlgorithmIdentifier({ algorithm: '1.2.840.10045.4.3.2' });

/**
 * Built from the ASN.1 types because X509CrlGenerator compares every entry with every other,
 * which stalls the process on a list of thousands.
 */
export function buildRevocationList(
  issuer: Issuer,
  entries: readonly Revocation[],
  now: Date,
): string {
  const tbsCertList = new asn.TBSCertList({
    version: asn.Version.v2,
    signature: ECDSA_WITH_SHA256,
    issuer: AsnConvert.parse(issuer.name.toArrayBuffer(), asn.Name),
    thisUpdate: new asn.Time(backdate(now)),
    // The broker refuses every device once the list expires, so it lasts as long as the authority.
    nextUpdate: new asn.Time(issuer.notAfter),
    revokedCertificates: entries.length > 0 ? entries.map(toRevokedCertificate) : undefined,
  });
  const signed = Buffer.from(AsnConvert.serialize(tbsCertList));
  const list = new asn.CertificateList({
    tbsCertList,
    signatureAlgorithm: ECDSA_WITH_SHA256,
    signature: Uint8Array.from(sign('sha256', signed, KeyObject.from(issuer.key))).buffer,
  });
  return toPem(AsnConvert.serialize(list), 'X509 CRL');
}

function toRevokedCertificate({ serial, revokedAt }: Revocation): asn.RevokedCertificate {
  if (!/^[4-7][0-9a-f]{31}$/i.test(serial)) {
    throw new RangeError(`"${serial}" is not a serial number that this authority issues.`);
  }
  return new asn.RevokedCertificate({
    userCertificate: Uint8Array.from(Buffer.from(serial, 'hex')).buffer,
    revocationDate: new asn.Time(revokedAt),
  });
}
