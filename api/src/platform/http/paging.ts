import type { PageQuery } from '@sublet/schemas/http/common';
import { id } from '@sublet/schemas/ids';
import { type SelectQueryBuilder, sql } from 'kysely';
import { z } from 'zod';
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

const position = z.string().regex(/^\d{1,18}$/);

/** A page of rows that have a rising `position`. Name the column's table if the query has two. */
export async function pageNewestFirst<
  Tables,
  Table extends keyof Tables,
  Row extends { position: string },
  Item,
>(
  matching: SelectQueryBuilder<Tables, Table, Row>,
  query: PageQuery,
  present: (row: Row) => Item,
  column = 'position',
) {
  const before = readCursor(query.cursor, position);
  const rest = before ? matching.where(sql.ref(column), '<', before) : matching;
  const rows = await rest
    .orderBy(sql.ref(column), 'desc')
    .limit(query.limit + 1)
    .execute();
  return toPage(rows, query.limit, { keyOf: (row) => row.position, present });
}

/** A page of rows in the order of their ids. Name the column's table if the query has two. */
export async function pageById<
  Tables,
  Table extends keyof Tables,
  Row extends { id: string },
  Item,
>(
  matching: SelectQueryBuilder<Tables, Table, Row>,
  query: PageQuery,
  present: (row: Row) => Item,
  column = 'id',
) {
  const rows = await matching
    .where(sql.ref(column), '>', readCursor(query.cursor, id) ?? '')
    .orderBy(sql.ref(column))
    .limit(query.limit + 1)
    .execute();
  return toPage(rows, query.limit, { keyOf: (row) => row.id, present });
}

/** How many rows match, on all pages. */
export async function countRows<Tables, Table extends keyof Tables, Row>(
  matching: SelectQueryBuilder<Tables, Table, Row>,
): Promise<number> {
  const counting = matching.clearSelect().select(sql<number>`count(*)::int`.as('total'));
  const { total } = await counting.$castTo<{ total: number }>().executeTakeFirstOrThrow();
  return total;
}
