import { createPrivateKey, type KeyObject } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { pkiFiles } from './files.ts';
import { x509 } from './x509.ts';

/** The authority's certificate and key, in the forms that signing needs. */
export interface Issuer {
  certPem: string;
  encodedName: Buffer;
  notAfter: Date;
  key: KeyObject;
  keyIdentifier: x509.Extension;
}

export function loadIssuer(dir: string): Issuer {
  const files = pkiFiles(dir);
  const certPem = readFileSync(files.caCert, 'utf8');
  const certificate = new x509.X509Certificate(certPem);
  const identifier = certificate.getExtension(x509.SubjectKeyIdentifierExtension);
  if (!identifier) throw new Error(`${files.caCert} is not the certificate of an authority.`);
  return {
    certPem,
    encodedName: Buffer.from(certificate.subjectName.toArrayBuffer()),
    notAfter: certificate.notAfter,
    key: createPrivateKey(readFileSync(files.caKey)),
    keyIdentifier: new x509.AuthorityKeyIdentifierExtension(identifier.keyId),
  };
}
