import { openSession } from '@sublet/api/platform/database';
import pg from 'pg';
import { withoutCredentials } from '../stack/plan.ts';
import { errorMessage, StackError } from '../system/errors.ts';
import type { Table } from './manifest.ts';

// Values must be spelled the same on both servers, and a long copy must not be timed out.
const SETTINGS = `
  SET DateStyle = ISO; SET IntervalStyle = postgres; SET TimeZone = UTC; SET extra_float_digits = 3;
  SET bytea_output = hex; SET row_security = off;
  SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0`;

/** Ending the connection, as an abort does, undoes whatever was not committed. */
export async function withConnection<T>(
  url: string,
  signal: AbortSignal | undefined,
  use: (client: pg.Client) => Promise<T>,
): Promise<T> {
  const client = await openSession(url, () => undefined).catch((error: unknown) => {
    throw new StackError(`Cannot connect to ${withoutCredentials(url)}: ${errorMessage(error)}`);
  });
  const end = () => void client.end();
  signal?.addEventListener('abort', end);
  try {
    signal?.throwIfAborted();
    await client.query(SETTINGS);
    return await use(client);
  } finally {
    signal?.removeEventListener('abort', end);
    await client.end();
  }
}

/** Those of the schema that Sublet uses, with the columns that are not computed. */
export async function listTables(client: pg.Client): Promise<Table[]> {
  const { rows } = await client.query<Table>(`
    SELECT relname AS name, ARRAY(
      SELECT attname::text FROM pg_attribute
      WHERE attrelid = pg_class.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
      ORDER BY attnum
    ) AS columns
    FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE nspname = current_schema() AND relkind IN ('r', 'p') AND NOT relispartition
      AND NOT EXISTS (
        SELECT FROM pg_depend
        WHERE classid = 'pg_class'::regclass AND objid = pg_class.oid AND deptype = 'e'
      )
    ORDER BY relname`);
  return rows;
}

export const quoted = (names: string[]) => names.map(pg.escapeIdentifier).join(', ');
