import { publicKeyFromCsr } from './csr.ts';
import { pkiFiles, writeAtomically } from './files.ts';
import { loadIssuer, type Issuer } from './issuer.ts';
import {
  backdate,
  generateKeys,
  P256,
  randomSerial,
  toPem,
  wholeSeconds,
  YEAR_MS,
} from './keys.ts';
import { buildRevocationList, type Revocation } from './revocation-list.ts';
import { x509 } from './x509.ts';

export { InvalidCsrError } from './csr.ts';
export { ensurePki } from './setup.ts';

export const DEVICE_CERTIFICATE_LIFETIME_MS = 5 * YEAR_MS;

export interface CertificateRequest {
  deviceId: string;
  now: Date;
  /** Without one, a key is made here and returned. */
  csrPem?: string;
  lifetimeMs?: number;
}

export interface IssuedCertificate {
  certPem: string;
  keyPem: string | undefined;
  /** 32 lower-case hex digits. */
  serial: string;
  notBefore: Date;
  notAfter: Date;
}

export interface Authority {
  caPem: string;
  /** Rejects with `InvalidCsrError` when the CSR is at fault. */
  issueDeviceCertificate(request: CertificateRequest): Promise<IssuedCertificate>;
  /** Replaces the whole list. The broker picks it up by itself. */
  writeRevocationList(entries: readonly Revocation[], now: Date): Promise<void>;
}

// The name becomes a broker user and a topic level, so it must never be a service's or a wildcard.
const DEVICE_NAME = /^[a-z0-9_-]{1,64}$/;

const DEVICE_EXTENSIONS = [
  new x509.BasicConstraintsExtension(false, undefined, true),
  new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
  new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.clientAuth]),
];

export async function loadAuthority(dir: string): Promise<Authority> {
  const issuer = await loadIssuer(dir);
  let lastWrite = Promise.resolve();

  return {
    caPem: issuer.certPem,
    issueDeviceCertificate: (request) => issueDeviceCertificate(issuer, request),
    async writeRevocationList(entries, now) {
      const pem = buildRevocationList(issuer, entries, now);
      const write = () => writeAtomically(pkiFiles(dir).revocationList, pem, 0o644);
      // In call order, so that a slow older list cannot replace a newer one.
      lastWrite = lastWrite.then(write, write);
      await lastWrite;
    },
  };
}

async function issueDeviceCertificate(
  issuer: Issuer,
  { deviceId, now, csrPem, lifetimeMs = DEVICE_CERTIFICATE_LIFETIME_MS }: CertificateRequest,
): Promise<IssuedCertificate> {
  if (!DEVICE_NAME.test(deviceId)) throw new RangeError(`"${deviceId}" is not a device id.`);

  const { publicKey, keyPem } = await deviceKey(csrPem);
  const serial = randomSerial();
  const notBefore = backdate(now);
  const notAfter = wholeSeconds(Math.min(now.getTime() + lifetimeMs, issuer.notAfter.getTime()));
  const certificate = await x509.X509CertificateGenerator.create({
    serialNumber: serial,
    subject: [{ CN: [deviceId] }],
    issuer: issuer.name,
    notBefore,
    notAfter,
    publicKey,
    signingKey: issuer.key,
    signingAlgorithm: P256,
    extensions: [...DEVICE_EXTENSIONS, issuer.keyIdentifier],
  });
  const certPem = toPem(certificate.rawData, 'CERTIFICATE');
  return { certPem, keyPem, serial, notBefore, notAfter };
}

async function deviceKey(csrPem: string | undefined) {
  if (csrPem !== undefined) return { publicKey: await publicKeyFromCsr(csrPem), keyPem: undefined };
  const { keys, keyPem } = await generateKeys();
  return { publicKey: keys.publicKey, keyPem };
}
