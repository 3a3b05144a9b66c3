import { createHash, randomBytes } from 'node:crypto';

export function newSecret(): string {
  return randomBytes(32).toString('base64url');
}

/** A fast hash is enough here: 256 random bits cannot be guessed at any speed. */
export function hashSecret(secret: string): Buffer {
  return createHash('sha256').update(secret).digest();
}
