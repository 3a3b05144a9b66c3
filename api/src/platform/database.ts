import { type Generated, Kysely, PostgresDialect } from 'kysely';
import pg from 'pg';
import Cursor from 'pg-cursor';

/** Each domain adds its own tables to this interface, in its `tables.ts`. */
export interface Tables {
  audit_log: {
    id: Generated<string>;
    at: Generated<Date>;
    actor: string;
    address: string | null;
    action: string;
    subject_type: string;
    subject_id: string | null;
    details: unknown;
  };
}

/** The pool, or a transaction on it. `bigint` and `numeric` columns arrive as decimal strings. */
export type Database = Kysely<Tables>;

const CONNECT_TIMEOUT_MS = 10_000;

function ignoreLostConnection(): void {
  // The pool replaces the connection, and a query in progress fails by itself.
}

export function openDatabase(url: string): Database {
  const pool = new pg.Pool({
    connectionString: url,
    max: 16,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
  });
  pool.on('error', ignoreLostConnection);
  pool.on('connect', (client) => client.on('error', ignoreLostConnection));
  return new Kysely<Tables>({ dialect: new PostgresDialect({ pool, cursor: Cursor }) });
}

/** A connection outside the pool, for what lasts as long as a session: locks and listening. */
export async function openSession(url: string, onLost: () => void): Promise<pg.Client> {
  const client = new pg.Client({
    connectionString: url,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    keepAlive: true,
  });
  client.on('error', ignoreLostConnection);
  await client.connect();
  client.once('end', onLost);
  return client;
}

/** Does `work` unless another process holds the lock. Its signal aborts if the lock is lost. */
export async function whileHoldingLock(
  url: string,
  name: string,
  stopping: AbortSignal,
  work: (signal: AbortSignal) => Promise<void>,
): Promise<boolean> {
  const lost = new AbortController();
  const session = await openSession(url, () => lost.abort());
  try {
    const { rows } = await session.query<{ claimed: boolean }>(
      'SELECT pg_try_advisory_lock(hashtext($1)) AS claimed',
      [name],
    );
    const claimed = rows[0]?.claimed === true;
    if (claimed) await work(AbortSignal.any([stopping, lost.signal]));
    return claimed;
  } finally {
    await session.end();
  }
}

/** Runs several queries against one moment, so that their figures agree. */
export function inSnapshot<T>(db: Database, read: (db: Database) => Promise<T>): Promise<T> {
  return db.transaction().setIsolationLevel('repeatable read').execute(read);
}

export function sqlStateOf(error: unknown): string | undefined {
  return error instanceof pg.DatabaseError ? error.code : undefined;
}

const UNAVAILABLE_SQL_STATES = /^(08|53|57P)/;
const UNAVAILABLE_MESSAGES = /ECONNREFUSED|ECONNRESET|Connection terminated|timeout exceeded when/;

export function isDatabaseUnavailable(error: unknown): boolean {
  const sqlState = sqlStateOf(error);
  if (sqlState !== undefined) return UNAVAILABLE_SQL_STATES.test(sqlState);
  return error instanceof Error && UNAVAILABLE_MESSAGES.test(error.message);
}
