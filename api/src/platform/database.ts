import { CompiledQuery, type DatabaseConnection, type Generated, Kysely } from 'kysely';
import pg from 'pg';
import Cursor from 'pg-cursor';
import { ignoreLostConnection, linkTo, POOL_IS_FULL, READ_ONLY } from './database-link.ts';
import { Dialect } from './dialect.ts';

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

const POOL_CONNECTIONS = 16;

/** So that the locks of a machine that vanished are freed in half a minute, not in two hours. */
const NOTICE_LOST_CLIENT = `
  SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 4`;

/**
 * A parallel scan of chunks can silently find nothing when its condition holds a subquery:
 * https://github.com/timescale/timescaledb/issues/10503. Plain PostgreSQL accepts the setting too.
 */
const AVOID_LOST_ROWS = 'SET timescaledb.enable_parallel_chunk_append = off';

/** `name` labels the pool in the metrics. `ownSettings` are SET statements for each connection. */
export function openDatabase(url: string, name = 'main', ownSettings: string[] = []): Database {
  async function applySettings(connection: DatabaseConnection): Promise<void> {
    const settings = [NOTICE_LOST_CLIENT, AVOID_LOST_ROWS, ...ownSettings];
    await connection.executeQuery(CompiledQuery.raw(settings.join('; ')));
  }

  const pool = linkTo(url).openPool(name, POOL_CONNECTIONS);
  const dialect = new Dialect({ pool, cursor: Cursor, onCreateConnection: applySettings });
  return new Kysely<Tables>({ dialect });
}

/** A connection outside the pool, for what lasts as long as a session: locks and listening. */
export async function openSession(url: string, onLost: () => void): Promise<pg.Client> {
  const client = new pg.Client(linkTo(url).clientConfig());
  client.on('error', ignoreLostConnection);
  await client.connect();
  client.once('end', onLost);
  await client.query(NOTICE_LOST_CLIENT).catch(async (error: unknown) => {
    await client.end();
    throw error;
  });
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

const UNAVAILABLE_SQL_STATES = new RegExp(`^(08|53|57P|58|${READ_ONLY})`);
const NETWORK_CODES =
  /^(ECONN(REFUSED|RESET)|EPIPE|ETIMEDOUT|E(HOST|NET)UNREACH|ENOTFOUND|EAI_AGAIN)$/;
const DRIVER_MESSAGES =
  /Connection terminated|timeout exceeded when|^timeout expired|not queryable/;

/** The database is down, overloaded or unable to write: the same call may work later. */
export function isDatabaseUnavailable(error: unknown): boolean {
  const sqlState = sqlStateOf(error);
  if (sqlState !== undefined) return UNAVAILABLE_SQL_STATES.test(sqlState);
  if (!(error instanceof Error)) return false;
  if ('code' in error && NETWORK_CODES.test(String(error.code))) return true;
  return error.message === POOL_IS_FULL || DRIVER_MESSAGES.test(error.message);
}
