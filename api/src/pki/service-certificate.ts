import { generateKeyPairSync } from 'node:crypto';
import { DAY_MS } from '@sublet/schemas/durations';
import { issueCertificate, leafExtensions } from './certificate.ts';
import type { Issuer } from './issuer.ts';
import { toPem } from './keys.ts';
import { x509 } from './x509.ts';

/** The services' user at the broker. broker/acl explains the name. */
export const SERVICE_USER = 'sublet/v1';

/** A key and a certificate for one connection to the broker. Neither is ever stored. */
export function issueServiceCertificate(issuer: Issuer, now: Date) {
  const keys = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const { certPem } = issueCertificate(issuer, {
    commonName: SERVICE_USER,
    publicKey: Uint8Array.from(keys.publicKey.export({ type: 'spki', format: 'der' })).buffer,
    extensions: leafExtensions(issuer, x509.ExtendedKeyUsage.clientAuth),
    now,
    lifetimeMs: DAY_MS,
  });
  const key = keys.privateKey.export({ type: 'pkcs8', format: 'der' });
  return { certPem, keyPem: toPem(key, 'PRIVATE KEY') };
}
