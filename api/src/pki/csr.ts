import { createPublicKey, webcrypto } from 'node:crypto';
import { importSigningKey, P256, toPem } from './keys.ts';
import { x509 } from './x509.ts';

const MAX_CSR_CHARACTERS = 8192;

/** The message is written for whoever sent the request. */
export class InvalidCsrError extends Error {
  override name = 'InvalidCsrError';
}

/** The request's key, once it proves that it holds it. Its names and extensions are ignored. */
export async function publicKeyFromCsr(csrPem: string): Promise<ArrayBuffer> {
  if (csrPem.length > MAX_CSR_CHARACTERS) {
    throw new InvalidCsrError(`The CSR is longer than ${MAX_CSR_CHARACTERS} characters.`);
  }
  const { request, curve } = parse(csrPem);
  if (curve !== 'prime256v1') {
    throw new InvalidCsrError("The CSR's key must be an ECDSA key on the P-256 curve.");
  }
  if (!(await request.verify().catch(() => false))) {
    throw new InvalidCsrError("The CSR's signature does not match its key.");
  }
  return request.publicKey.rawData;
}

function parse(csrPem: string) {
  try {
    const request = new x509.Pkcs10CertificateRequest(csrPem);
    const der = Buffer.from(request.publicKey.rawData);
    const key = createPublicKey({ key: der, type: 'spki', format: 'der' });
    return { request, curve: key.asymmetricKeyDetails?.namedCurve };
  } catch (cause) {
    throw new InvalidCsrError('The CSR is not a PKCS #10 request in PEM form.', { cause });
  }
}

export async function createCsr(keyPem: string, commonName: string): Promise<string> {
  const der = createPublicKey(keyPem).export({ type: 'spki', format: 'der' });
  const request = await x509.Pkcs10CertificateRequestGenerator.create({
    name: [{ CN: [commonName] }],
    keys: {
      publicKey: await webcrypto.subtle.importKey('spki', der, P256, true, ['verify']),
      privateKey: await importSigningKey(keyPem),
    },
    signingAlgorithm: P256,
  });
  return toPem(request.rawData, 'CERTIFICATE REQUEST');
}
