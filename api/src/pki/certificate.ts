import { AsnConvert } from '@peculiar/asn1-schema';
import * as asn from '@peculiar/asn1-x509';
import type { Issuer } from './issuer.ts';
import { backdate, randomSerial, toPem, wholeSeconds } from './keys.ts';
import { ECDSA_WITH_SHA256, encodeSerial, signBody } from './signing.ts';
import { x509 } from './x509.ts';

export interface Certificate {
  certPem: string;
  /** 32 lower-case hex digits. */
  serial: string;
  notBefore: Date;
  notAfter: Date;
}

interface Subject {
  commonName: string;
  /** A SubjectPublicKeyInfo in DER. */
  publicKey: ArrayBuffer;
  extensions: asn.Extension[];
  now: Date;
  lifetimeMs: number;
}

const COMMON_NAME = '2.5.4.3';

/** The extensions of a certificate that serves one purpose and can sign no other. */
export function leafExtensions(
  issuer: Issuer,
  purpose: x509.ExtendedKeyUsageType,
  ...others: x509.Extension[]
): asn.Extension[] {
  return [
    new x509.BasicConstraintsExtension(false, undefined, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
    new x509.ExtendedKeyUsageExtension([purpose]),
    issuer.keyIdentifier,
    ...others,
  ].map((extension) => AsnConvert.parse(extension.rawData, asn.Extension));
}

export function issueCertificate(issuer: Issuer, subject: Subject): Certificate {
  const serial = randomSerial();
  const notBefore = backdate(subject.now);
  const endMs = Math.min(subject.now.getTime() + subject.lifetimeMs, issuer.notAfter.getTime());
  const notAfter = wholeSeconds(endMs);
  const commonName = new asn.AttributeTypeAndValue({
    type: COMMON_NAME,
    value: new asn.AttributeValue({ utf8String: subject.commonName }),
  });

  const body = new asn.TBSCertificate({
    version: asn.Version.v3,
    serialNumber: encodeSerial(serial),
    signature: ECDSA_WITH_SHA256,
    issuer: issuer.name,
    validity: new asn.Validity({ notBefore, notAfter }),
    subject: new asn.Name([new asn.RelativeDistinguishedName([commonName])]),
    subjectPublicKeyInfo: AsnConvert.parse(subject.publicKey, asn.SubjectPublicKeyInfo),
    extensions: new asn.Extensions(subject.extensions),
  });
  const signed = signBody(issuer, Buffer.from(AsnConvert.serialize(body)));
  return { certPem: toPem(signed, 'CERTIFICATE'), serial, notBefore, notAfter };
}
