import { generateKeyPairSync } from 'node:crypto';
import { SEAL_NAME, SEAL_PURPOSE } from '@sublet/schemas/evidence';
import { issueCertificate, leafExtensions } from './certificate.ts';
import type { Issuer } from './issuer.ts';
import { signStatement } from './rules/statements.ts';

export interface Sealer {
  certPem: string;
  sign: (statement: string) => string;
}

/** A key and a certificate for one evidence file. The key is never stored. */
export function issueSealer(issuer: Issuer, now: Date): Sealer {
  const keys = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const { certPem } = issueCertificate(issuer, {
    commonName: SEAL_NAME,
    publicKey: Uint8Array.from(keys.publicKey.export({ type: 'spki', format: 'der' })).buffer,
    extensions: leafExtensions(issuer, SEAL_PURPOSE),
    now,
    // Evidence is kept for years, so it lasts as long as the authority.
    lifetimeMs: Infinity,
  });
  return { certPem, sign: (statement) => signStatement(statement, keys.privateKey) };
}
