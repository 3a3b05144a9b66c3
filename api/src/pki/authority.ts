import { accessSync, constants, existsSync } from 'node:fs';
import { YEAR_MS } from '@sublet/schemas/durations';
import { issueCertificate, leafExtensions, type Certificate } from './certificate.ts';
import { publicKeyFromCsr } from './csr.ts';
import { pkiFiles, writeAtomically } from './files.ts';
import { loadIssuer } from './issuer.ts';
import { generateKeys, publicKeyIn } from './keys.ts';
import { buildRevocationList, type Revocation } from './revocation-list.ts';
import { issueSealer, type Sealer } from './sealer.ts';
import { loadSecrets, type Secrets } from './secrets.ts';
import { x509 } from './x509.ts';

export { InvalidCsrError } from './csr.ts';
export { ensurePki } from './setup.ts';

export const DEVICE_CERTIFICATE_LIFETIME_MS = 5 * YEAR_MS;

export interface CertificateRequest {
  deviceId: string;
  now: Date;
  /** Without one, or `renewsPem`, a key is made here and returned. */
  csrPem?: string;
  /** An earlier certificate of the device's, whose key the new one is for. */
  renewsPem?: string;
  lifetimeMs?: number;
}

export interface IssuedCertificate extends Certificate {
  keyPem: string | undefined;
}

export interface Authority {
  caPem: string;
  secrets: Secrets;
  /** Rejects with `InvalidCsrError` when the CSR is at fault. */
  issueDeviceCertificate(request: CertificateRequest): Promise<IssuedCertificate>;
  issueSealer(now: Date): Sealer;
  signRevocationList(entries: readonly Revocation[], now: Date): string;
  /** Signs a list and gives it. If a broker shares the folder, its `crl.pem` is replaced too. */
  writeRevocationList(entries: readonly Revocation[], now: Date): Promise<string>;
}

// The name becomes a broker user and a topic level, so it must never be a service's or a wildcard.
const DEVICE_NAME = /^[a-z0-9_-]{1,64}$/;

export async function loadAuthority(dir: string): Promise<Authority> {
  const issuer = loadIssuer(dir);
  const extensions = leafExtensions(issuer, x509.ExtendedKeyUsage.clientAuth);
  let lastWrite = Promise.resolve();

  return {
    caPem: issuer.certPem,
    secrets: await loadSecrets(dir),

    async issueDeviceCertificate({
      deviceId,
      now,
      csrPem,
      renewsPem,
      lifetimeMs = DEVICE_CERTIFICATE_LIFETIME_MS,
    }) {
      if (!DEVICE_NAME.test(deviceId)) throw new RangeError(`"${deviceId}" is not a device id.`);
      const { publicKey, keyPem } = await deviceKey(csrPem, renewsPem);
      const subject = { commonName: deviceId, publicKey, extensions, now, lifetimeMs };
      return { ...issueCertificate(issuer, subject), keyPem };
    },

    issueSealer: (now) => issueSealer(issuer, now),

    signRevocationList: (entries, now) => buildRevocationList(issuer, entries, now),

    async writeRevocationList(entries, now) {
      const pem = buildRevocationList(issuer, entries, now);
      if (!isSharedWithBroker(dir)) return pem;
      const write = () => writeAtomically(pkiFiles(dir).revocationList, pem, 0o644);
      // In call order, so that a slow older list cannot replace a newer one.
      lastWrite = lastWrite.then(write, write);
      await lastWrite;
      return pem;
    },
  };
}

/** A read-only folder may be a copy of a shared one, and `sublet init` makes no `crl.pem`. */
function isSharedWithBroker(dir: string): boolean {
  try {
    accessSync(dir, constants.W_OK);
    return existsSync(pkiFiles(dir).revocationList);
  } catch {
    return false;
  }
}

async function deviceKey(csrPem: string | undefined, renewsPem: string | undefined) {
  if (renewsPem !== undefined) return { publicKey: publicKeyIn(renewsPem), keyPem: undefined };
  if (csrPem === undefined) return generateKeys();
  return { publicKey: await publicKeyFromCsr(csrPem), keyPem: undefined };
}
