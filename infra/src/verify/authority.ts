import { X509Certificate } from 'node:crypto';
import { StackError } from '../system/errors.ts';
import { readLimited } from '../system/files.ts';
import { decodeText } from './read.ts';

const MAX_CERTIFICATE_BYTES = 64 * 1024;
const DER_SEQUENCE = 0x30;

/** Takes OpenSSL's whole line too, and hex in either case, with or without separators. */
export function asFingerprint(text: string): string | undefined {
  const hex = text.replace(/^sha-?256 fingerprint=/i, '').replace(/[\s:]/g, '');
  if (!/^[0-9a-f]{64}$/i.test(hex)) return undefined;
  return hex.toUpperCase().replace(/..(?!$)/g, '$&:');
}

export async function fingerprintOfFile(file: string): Promise<string> {
  const bytes = await readLimited(
    file,
    MAX_CERTIFICATE_BYTES,
    'It is too large for a certificate.',
  );
  try {
    return new X509Certificate(bytes[0] === DER_SEQUENCE ? bytes : decodeText(bytes))
      .fingerprint256;
  } catch {
    throw new StackError(`${file}: This is not a certificate in PEM or DER.`);
  }
}
