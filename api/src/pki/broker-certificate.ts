import { createPublicKey } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { isIP } from 'node:net';
import { YEAR_MS } from '@sublet/schemas/durations';
import { issueCertificate, leafExtensions } from './certificate.ts';
import { pkiFiles, writeAtomically, writeOnce } from './files.ts';
import type { Issuer } from './issuer.ts';
import { generateKeys } from './keys.ts';
import { x509 } from './x509.ts';

const LIFETIME_MS = 5 * YEAR_MS;
// Wide, for a broker of the user's own, which may go long without a reload.
const RENEWAL_MARGIN_MS = 2 * YEAR_MS;

function alternativeNames(hostNames: readonly string[]): x509.Extension {
  const names = [...new Set(['localhost', '127.0.0.1', ...hostNames])];
  // Addresses are listed as DNS names too, because Mbed TLS before 3.5 matches only those.
  return new x509.SubjectAlternativeNameExtension([
    ...names.map((value) => ({ type: 'dns' as const, value })),
    ...names.filter((name) => isIP(name)).map((value) => ({ type: 'ip' as const, value })),
  ]);
}

function isDue({ notAfter }: x509.X509Certificate, issuer: Issuer, now: Date): boolean {
  const canBeLonger = notAfter < issuer.notAfter;
  return canBeLonger && notAfter.getTime() - now.getTime() <= RENEWAL_MARGIN_MS;
}

/**
 * Gives `dir` a certificate that has these names and time to spare, and says whether that took a
 * new one. The key stays, so that a broker which reloads meanwhile never reads half of a pair.
 */
export async function ensureBrokerCertificate(
  dir: string,
  issuer: Issuer,
  hostNames: readonly string[],
  now: Date,
): Promise<boolean> {
  const files = pkiFiles(dir);
  await writeOnce(files.brokerKey, (await generateKeys()).keyPem);
  const key = createPublicKey(await readFile(files.brokerKey));
  const publicKey = key.export({ type: 'spki', format: 'der' });
  const names = alternativeNames(hostNames);

  if (existsSync(files.brokerCert)) {
    const held = new x509.X509Certificate(await readFile(files.brokerCert, 'utf8'));
    const has = (wanted: x509.Extension) => held.extensions.some((each) => each.equal(wanted));
    const hasKey = publicKey.equals(Buffer.from(held.publicKey.rawData));
    const fits = hasKey && has(names) && has(issuer.keyIdentifier);
    if (fits && !isDue(held, issuer, now)) return false;
  }

  const { certPem } = issueCertificate(issuer, {
    commonName: 'Sublet broker',
    publicKey: Uint8Array.from(publicKey).buffer,
    extensions: leafExtensions(issuer, x509.ExtendedKeyUsage.serverAuth, names),
    now,
    lifetimeMs: LIFETIME_MS,
  });
  await writeAtomically(files.brokerCert, certPem, 0o644);
  return true;
}
