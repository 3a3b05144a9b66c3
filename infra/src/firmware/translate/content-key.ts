import { createHash } from 'node:crypto';

/** Names a cache entry after everything that went into it. */
export function contentKey(...inputs: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(inputs)).digest('hex').slice(0, 32);
}
