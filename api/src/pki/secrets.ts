import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { pkiFiles, writeOnce } from './files.ts';

const CIPHER = 'aes-256-gcm';
const KEY_BYTES = 32;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Encrypts what the database must hold but a copy of the database must not reveal. */
export interface Secrets {
  seal(text: string, context?: string): Buffer;
  /** `undefined` if it was sealed with another key or context, or has been altered. */
  open(sealed: Buffer, context?: string): string | undefined;
}

export function ensureSecretsKey(dir: string): Promise<void> {
  return writeOnce(pkiFiles(dir).secretsKey, `${randomBytes(KEY_BYTES).toString('hex')}\n`);
}

export async function loadSecrets(dir: string): Promise<Secrets> {
  await ensureSecretsKey(dir);
  const path = pkiFiles(dir).secretsKey;
  const key = Buffer.from((await readFile(path, 'utf8')).trim(), 'hex');
  if (key.length !== KEY_BYTES) {
    throw new Error(`${path} is damaged. Restore it, or delete it to make a new one.`);
  }

  return {
    seal(text, context = '') {
      const nonce = randomBytes(NONCE_BYTES);
      const cipher = createCipheriv(CIPHER, key, nonce).setAAD(Buffer.from(context));
      return Buffer.concat([nonce, cipher.update(text), cipher.final(), cipher.getAuthTag()]);
    },

    open(sealed, context = '') {
      try {
        const decipher = createDecipheriv(CIPHER, key, sealed.subarray(0, NONCE_BYTES));
        decipher.setAAD(Buffer.from(context));
        decipher.setAuthTag(sealed.subarray(-TAG_BYTES));
        const body = sealed.subarray(NONCE_BYTES, -TAG_BYTES);
        return Buffer.concat([decipher.update(body), decipher.final()]).toString();
      } catch {
        return undefined;
      }
    },
  };
}
