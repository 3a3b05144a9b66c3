import { createPrivateKey, X509Certificate } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile } from 'node:fs/promises';
import { isIP } from 'node:net';
import { issueCertificate, leafExtensions } from './certificate.ts';
import { pkiFiles, writeAtomically } from './files.ts';
import { loadIssuer, type Issuer } from './issuer.ts';
import { backdate, generateKeys, P256, randomSerial, toPem, YEAR_MS } from './keys.ts';
import { buildRevocationList } from './revocation-list.ts';
import { ensureSecretsKey } from './secrets.ts';
import { x509 } from './x509.ts';

const AUTHORITY_LIFETIME_MS = 30 * YEAR_MS;
const BROKER_LIFETIME_MS = 5 * YEAR_MS;
// Renewal happens at a start, and a server can run for a long time between starts.
const BROKER_RENEWAL_MARGIN_MS = 2 * YEAR_MS;

/** Creates whatever `dir` lacks. An existing authority and revocation list are never replaced. */
export async function ensurePki(
  dir: string,
  hostNames: readonly string[],
  now = new Date(),
): Promise<void> {
  const files = pkiFiles(dir);
  await mkdir(dir, { recursive: true, mode: 0o700 });

  if (!existsSync(files.caCert)) {
    if (existsSync(files.brokerCert)) {
      throw new Error(`${files.caCert} is missing. Restore it: every device depends on it.`);
    }
    await createAuthority(dir, now);
  }
  const issuer = loadIssuer(dir);
  await ensureSecretsKey(dir);

  const names = [...new Set(['localhost', '127.0.0.1', ...hostNames])];
  if (!(await brokerCertificateFits(dir, names, now))) {
    await issueBrokerCertificate(dir, issuer, names, now);
  }
  if (!existsSync(files.revocationList)) {
    await writeAtomically(files.revocationList, buildRevocationList(issuer, [], now), 0o644);
  }
}

async function createAuthority(dir: string, now: Date): Promise<void> {
  const { keys, keyPem } = await generateKeys();
  const serialNumber = randomSerial();
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    serialNumber,
    name: [{ CN: [`Sublet authority ${serialNumber.slice(-8)}`] }],
    notBefore: backdate(now),
    notAfter: new Date(now.getTime() + AUTHORITY_LIFETIME_MS),
    keys,
    signingAlgorithm: P256,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(
        x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.cRLSign,
        true,
      ),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  // The certificate goes last: its presence means that the authority is complete.
  const files = pkiFiles(dir);
  await writeAtomically(files.caKey, keyPem);
  await writeAtomically(files.caCert, toPem(certificate.rawData, 'CERTIFICATE'), 0o644);
}

async function brokerCertificateFits(dir: string, names: string[], now: Date): Promise<boolean> {
  const files = pkiFiles(dir);
  if (!existsSync(files.brokerCert) || !existsSync(files.brokerKey)) return false;

  const certPem = await readFile(files.brokerCert, 'utf8');
  const key = createPrivateKey(await readFile(files.brokerKey));
  const certificate = new x509.X509Certificate(certPem);
  const wantedNames = alternativeNames(names);
  return (
    new X509Certificate(certPem).checkPrivateKey(key) &&
    certificate.extensions.some((extension) => extension.equal(wantedNames)) &&
    certificate.notAfter.getTime() - now.getTime() > BROKER_RENEWAL_MARGIN_MS
  );
}

async function issueBrokerCertificate(dir: string, issuer: Issuer, names: string[], now: Date) {
  const { publicKey, keyPem } = await generateKeys();
  const { certPem } = issueCertificate(issuer, {
    commonName: 'Sublet broker',
    publicKey,
    extensions: leafExtensions(issuer, x509.ExtendedKeyUsage.serverAuth, alternativeNames(names)),
    now,
    lifetimeMs: BROKER_LIFETIME_MS,
  });
  const files = pkiFiles(dir);
  await writeAtomically(files.brokerKey, keyPem);
  await writeAtomically(files.brokerCert, certPem, 0o644);
}

function alternativeNames(names: string[]): x509.Extension {
  // Addresses are listed as DNS names too, because Mbed TLS before 3.5 matches only those.
  return new x509.SubjectAlternativeNameExtension([
    ...names.map((value) => ({ type: 'dns' as const, value })),
    ...names.filter((name) => isIP(name)).map((value) => ({ type: 'ip' as const, value })),
  ]);
}
