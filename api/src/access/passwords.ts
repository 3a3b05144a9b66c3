import { randomInt } from 'node:crypto';
import { hash, verify } from '@node-rs/argon2';
import { newSecret } from './secrets.ts';

/** For argon2id, which is the library's default algorithm. */
const COST = { memoryCost: 19 * 1024, timeCost: 2, parallelism: 1 };

/** Without the letters and digits that are mistaken for each other. */
const READABLE = 'abcdefghjkmnpqrstuvwxyz23456789';

let decoyHash: Promise<string> | undefined;

export function hashPassword(password: string): Promise<string> {
  // Keyboards differ in how they compose an accented letter.
  return hash(password.normalize('NFKC'), COST);
}

/** Does the same work with no hash to check, so that timing does not reveal who has an account. */
export async function isPassword(password: string, storedHash?: string | null): Promise<boolean> {
  const decoy = await (decoyHash ??= hashPassword(newSecret()));
  return verify(storedHash ?? decoy, password.normalize('NFKC'));
}

/** Four groups of five characters: 99 bits, and easy to type from a terminal. */
export function generatePassword(): string {
  const character = () => READABLE.charAt(randomInt(READABLE.length));
  const group = () => Array.from({ length: 5 }, character).join('');
  return Array.from({ length: 4 }, group).join('-');
}
