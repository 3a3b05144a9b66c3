import { element, encodeTime, INTEGER, numberedField, SEQUENCE, SET, UTF8_STRING } from './der.ts';
import type { Issuer } from './issuer.ts';
import { backdate, randomSerial, toPem, wholeSeconds } from './keys.ts';
import { ENCODED_ALGORITHM, signBody } from './signing.ts';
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
  /** From `leafExtensions`. */
  extensions: Buffer;
  now: Date;
  lifetimeMs: number;
}

const VERSION_3 = numberedField(0, element(INTEGER, Buffer.of(2)));
const EXTENSIONS_FIELD = 3;
/** The object identifier 2.5.4.3. */
const COMMON_NAME = Buffer.of(0x06, 0x03, 0x55, 0x04, 0x03);

/** The extensions of a certificate that serves one purpose and can sign no other. */
export function leafExtensions(
  issuer: Issuer,
  purpose: x509.ExtendedKeyUsageType,
  ...others: x509.Extension[]
): Buffer {
  const extensions = [
    new x509.BasicConstraintsExtension(false, undefined, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
    new x509.ExtendedKeyUsageExtension([purpose]),
    issuer.keyIdentifier,
    ...others,
  ];
  return element(SEQUENCE, ...extensions.map(({ rawData }) => Buffer.from(rawData)));
}

function encodeName(commonName: string): Buffer {
  const attribute = element(SEQUENCE, COMMON_NAME, element(UTF8_STRING, Buffer.from(commonName)));
  return element(SEQUENCE, element(SET, attribute));
}

/** RFC 5280, 4.1. */
export function issueCertificate(issuer: Issuer, subject: Subject): Certificate {
  const serial = randomSerial();
  const notBefore = backdate(subject.now);
  const endMs = Math.min(subject.now.getTime() + subject.lifetimeMs, issuer.notAfter.getTime());
  const notAfter = wholeSeconds(endMs);

  const body = element(
    SEQUENCE,
    VERSION_3,
    element(INTEGER, Buffer.from(serial, 'hex')),
    ENCODED_ALGORITHM,
    issuer.encodedName,
    element(SEQUENCE, encodeTime(notBefore), encodeTime(notAfter)),
    encodeName(subject.commonName),
    Buffer.from(subject.publicKey),
    numberedField(EXTENSIONS_FIELD, subject.extensions),
  );
  return { certPem: toPem(signBody(issuer, body), 'CERTIFICATE'), serial, notBefore, notAfter };
}
