import { createCipheriv, createDecipheriv, randomBytes, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { link, readFile, rm } from 'node:fs/promises';
import { pkiFiles, writeAtomically } from './files.ts';

const CIPHER = 'aes-256-gcm';
const KEY_BYTES = 32;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Encrypts what the database must hold but a copy of the database must not reveal. */
export interface Secrets {
  seal(text: string): Buffer;
  /** `undefined` if it was sealed with another key, or has been altered. */
  open(sealed: Buffer): string | undefined;
}

export async function ensureSecretsKey(dir: string): Promise<void> {
  const path = pkiFiles(dir).secretsKey;
  if (existsSync(path)) return;

  // Unlike a rename, a link never replaces the key of a process that started at the same moment.
  const draft = `${path}.${randomUUID()}.tmp`;
  await writeAtomically(draft, `${randomBytes(KEY_BYTES).toString('hex')}\n`);
  try {
    await link(draft, path);
  } catch (error) {
    if (!existsSync(path)) throw error;
  } finally {
    await rm(draft);
  }
}

export async function loadSecrets(dir: string): Promise<Secrets> {
  await ensureSecretsKey(dir);
  const path = pkiFiles(dir).secretsKey;
  const key = Buffer.from((await readFile(path, 'utf8')).trim(), 'hex');
  if (key.length !== KEY_BYTES) {
    throw new Error(`${path} is damaged. Restore it, or delete it to make a new one.`);
  }

  return {
    seal(text) {
      const nonce = randomBytes(NONCE_BYTES);
      const cipher = createCipheriv(CIPHER, key, nonce);
      return Buffer.concat([nonce, cipher.update(text), cipher.final(), cipher.getAuthTag()]);
    },

    open(sealed) {
      try {
        const decipher = createDecipheriv(CIPHER, key, sealed.subarray(0, NONCE_BYTES));
        decipher.setAuthTag(sealed.subarray(-TAG_BYTES));
        const body = sealed.subarray(NONCE_BYTES, -TAG_BYTES);
        return Buffer.concat([decipher.update(body), decipher.final()]).toString();
      } catch {
        return undefined;
      }
    },
  };
}
