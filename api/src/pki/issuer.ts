import type { webcrypto } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { AsnConvert } from '@peculiar/asn1-schema';
import { Name } from '@peculiar/asn1-x509';
import { pkiFiles } from './files.ts';
import { importSigningKey } from './keys.ts';
import { x509 } from './x509.ts';

/** The authority's certificate and key, in the forms that signing needs. */
export interface Issuer {
  certPem: string;
  name: Name;
  notAfter: Date;
  key: webcrypto.CryptoKey;
  keyIdentifier: x509.Extension;
}

export async function loadIssuer(dir: string): Promise<Issuer> {
  const files = pkiFiles(dir);
  const certPem = await readFile(files.caCert, 'utf8');
  const certificate = new x509.X509Certificate(certPem);
  return {
    certPem,
    name: AsnConvert.parse(certificate.subjectName.toArrayBuffer(), Name),
    notAfter: certificate.notAfter,
    key: await importSigningKey(await readFile(files.caKey, 'utf8')),
    keyIdentifier: await x509.AuthorityKeyIdentifierExtension.create(certificate.publicKey),
  };
}
