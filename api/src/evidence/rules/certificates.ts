import { type KeyObject, X509Certificate } from 'node:crypto';
import type { Findings } from './findings.ts';

export interface Opened {
  certificate: X509Certificate;
  key: KeyObject;
}

/** Nothing, if it is no certificate for a P-256 key. */
export function openCertificate(pem: string): Opened | undefined {
  try {
    const certificate = new X509Certificate(pem);
    const key = certificate.publicKey;
    const isP256 = key.asymmetricKeyDetails?.namedCurve === 'prime256v1';
    return isP256 ? { certificate, key } : undefined;
  } catch {
    return undefined;
  }
}

export function fingerprintOf(pem: string): string {
  return openCertificate(pem)?.certificate.fingerprint256 ?? 'unreadable';
}

/** `trusted` is a fingerprint that the tenant has from elsewhere than the file. */
export function checkAuthority(pem: string, trusted: string | undefined, findings: Findings) {
  const fail = (message: string) => findings.fail('authority', 'authority', message);
  const authority = openCertificate(pem);
  if (!authority) {
    fail('Its certificate cannot be read.');
  } else if (!authority.certificate.ca || !authority.certificate.verify(authority.key)) {
    fail('Its certificate is not that of an authority, signed by itself.');
  }
  if (trusted !== undefined && trusted !== fingerprintOf(pem)) {
    fail(`It is ${fingerprintOf(pem)}, but the one to trust is ${trusted}.`);
  }
  return authority;
}

/**
 * The certificate, if the authority issued it to that name; or else its fault. Dates are not
 * looked at: a receipt stays true after its certificate ends.
 */
export function openIssued(pem: string, name: string, authority?: Opened): Opened | string {
  const opened = openCertificate(pem);
  if (!opened) return 'It cannot be read as a certificate.';
  const { certificate } = opened;
  if (!authority || !certificate.verify(authority.key)) {
    return "It was not issued by the file's authority, or was altered since.";
  }
  if (certificate.subject !== `CN=${name}`) {
    return `It was issued to ${certificate.subject.replace(/^CN=/, '')}, not to ${name}.`;
  }
  return opened;
}
