import { createHash, createPrivateKey, randomBytes, webcrypto, X509Certificate } from 'node:crypto';
import { DAY_MS } from '@sublet/schemas/durations';

export const P256 = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };

/** Everything is valid from a day back, for verifiers whose clocks run behind. */
export function backdate(now: Date): Date {
  return wholeSeconds(now.getTime() - DAY_MS);
}

/** X.509 times have no milliseconds. */
export function wholeSeconds(epochMs: number): Date {
  return new Date(Math.floor(epochMs / 1000) * 1000);
}

export function toPem(der: ArrayBuffer | Uint8Array, label: string): string {
  const lines = Buffer.from(new Uint8Array(der))
    .toString('base64')
    .replace(/.{1,64}/g, '$&\n');
  return `-----BEGIN ${label}-----\n${lines}-----END ${label}-----\n`;
}

export async function generateKeys() {
  const keys = await webcrypto.subtle.generateKey(P256, true, ['sign', 'verify']);
  const keyPem = toPem(await webcrypto.subtle.exportKey('pkcs8', keys.privateKey), 'PRIVATE KEY');
  const publicKey = await webcrypto.subtle.exportKey('spki', keys.publicKey);
  return { keys, keyPem, publicKey };
}

/** A certificate's SubjectPublicKeyInfo, in DER. */
export function publicKeyIn(certPem: string): ArrayBuffer {
  const der = new X509Certificate(certPem).publicKey.export({ type: 'spki', format: 'der' });
  return Uint8Array.from(der).buffer;
}

export function keyIdOf(publicKey: ArrayBuffer | Uint8Array): string {
  return createHash('sha256').update(new Uint8Array(publicKey)).digest('hex');
}

export function importSigningKey(keyPem: string): Promise<webcrypto.CryptoKey> {
  const der = createPrivateKey(keyPem).export({ type: 'pkcs8', format: 'der' });
  return webcrypto.subtle.importKey('pkcs8', der, P256, false, ['sign']);
}

/** 32 hex digits. The top bits are fixed so that DER neither pads nor trims the number. */
export function randomSerial(): string {
  const bytes = randomBytes(16);
  bytes.writeUInt8((bytes.readUInt8(0) & 0x3f) | 0x40, 0);
  return bytes.toString('hex');
}
