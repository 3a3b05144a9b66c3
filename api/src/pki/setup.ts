import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { YEAR_MS } from '@sublet/schemas/durations';
import { ensureBrokerCertificate } from './broker-certificate.ts';
import { pkiFiles, writeAtomically } from './files.ts';
import { loadIssuer } from './issuer.ts';
import { backdate, generateKeys, P256, randomSerial, toPem } from './keys.ts';
import { buildRevocationList } from './revocation-list.ts';
import { ensureSecretsKey } from './secrets.ts';
import { x509 } from './x509.ts';

const AUTHORITY_LIFETIME_MS = 30 * YEAR_MS;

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
    const { certPem, keyPem } = await createAuthority(now);
    // The certificate goes last: its presence means that the authority is complete.
    await writeAtomically(files.caKey, keyPem);
    await writeAtomically(files.caCert, certPem, 0o644);
  }
  const issuer = loadIssuer(dir);
  await ensureSecretsKey(dir);

  await ensureBrokerCertificate(dir, issuer, hostNames, now);
  if (!existsSync(files.revocationList)) {
    await writeAtomically(files.revocationList, buildRevocationList(issuer, [], now), 0o644);
  }
}

export async function createAuthority(now: Date): Promise<{ certPem: string; keyPem: string }> {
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
  return { certPem: toPem(certificate.rawData, 'CERTIFICATE'), keyPem };
}
