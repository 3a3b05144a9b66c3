import type { z } from 'zod';
import { invalidField } from './problem.ts';

/** The sort key of the last row already seen, or `undefined` on the first page. */
export function readCursor<Key>(cursor: string | undefined, key: z.ZodType<Key>): Key | undefined {
  if (cursor === undefined) return undefined;
  try {
    return key.parse(JSON.parse(Buffer.from(cursor, 'base64url').toString()));
  } catch {
    throw invalidField('cursor', 'is not one that this list gave out');
  }
}

/** Fetch `limit + 1` rows: the extra one shows that another page exists. */
export function toPage<Row, Item>(
  rows: Row[],
  limit: number,
  { keyOf, present }: { keyOf: (row: Row) => unknown; present: (row: Row) => Item },
): { items: Item[]; nextCursor: string | null } {
  const items = rows.slice(0, limit).map(present);
  const last = rows[limit - 1];
  if (rows.length <= limit || last === undefined) return { items, nextCursor: null };
  return { items, nextCursor: Buffer.from(JSON.stringify(keyOf(last))).toString('base64url') };
}
