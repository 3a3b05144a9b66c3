import { pipeline } from 'node:stream/promises';
import { timeSeriesTables } from '@sublet/api/metering/store/rollups';
import type { Database } from '@sublet/api/platform/database';
import { readMigration } from '@sublet/api/platform/migrate';
import { useTimescaleIn } from '@sublet/api/platform/timescale';
import { Logger, runMigrations } from 'graphile-worker';
import { Kysely, PostgresDialect, type PostgresPool } from 'kysely';
import type pg from 'pg';
import { from as copyFrom } from 'pg-copy-streams';
import { queryOnce } from '../stack/database.ts';
import { StackError } from '../system/errors.ts';
import { listTables, quoted } from './connection.ts';
import type { EntryReader } from './entries.ts';
import { CREATE_SAVED_JOBS, QUEUE_SAVED_JOBS } from './jobs.ts';
import { JOBS_ENTRY, type Manifest, tableEntry } from './manifest.ts';

// As the migrator makes it. The migrator itself would commit.
const CREATE_MIGRATION_TABLE = `
  CREATE TABLE kysely_migration (name varchar(255) PRIMARY KEY, timestamp varchar(255) NOT NULL)`;
const MIGRATOR_LOCK_TABLE = 'kysely_migration_lock';
// A commit whose answer was lost may have gone through.
const DROP_UNUSED_QUEUE = `
  DO $$ BEGIN
    IF to_regclass('kysely_migration') IS NULL THEN DROP SCHEMA graphile_worker CASCADE; END IF;
  END $$`;

export interface Loading {
  reader: EntryReader;
  manifest: Manifest;
  report: (line: string) => void;
}

export async function requireEmptyDatabase(client: pg.Client): Promise<void> {
  const [table] = await listTables(client);
  if (!table) return;
  throw new StackError(
    `The database is not empty: it has the table ${table.name}. Restore into a new one, ` +
      'before Sublet is started on it.',
  );
}

/** The queue commits its own schema, so that is made first, and removed again if `work` fails. */
export async function withJobQueue(client: pg.Client, url: string, work: () => Promise<void>) {
  const found = await client.query("SELECT FROM pg_namespace WHERE nspname = 'graphile_worker'");
  await runMigrations({ connectionString: url, logger: new Logger(() => () => undefined) });
  try {
    await work();
  } catch (error) {
    await client.query('ROLLBACK').catch(() => undefined);
    // If the server is gone the schema stays, empty, and does not hinder the next attempt.
    if (found.rowCount === 0) await queryOnce(url, DROP_UNUSED_QUEUE).catch(() => undefined);
    throw error;
  }
}

function queryBuilderOn(client: pg.Client): Database {
  const borrowed = { query: client.query.bind(client), release: () => undefined };
  const pool: PostgresPool = { connect: () => Promise.resolve(borrowed), end: async () => {} };
  return new Kysely({ dialect: new PostgresDialect({ pool }) });
}

/**
 * Rows arrive table by table, and have had their triggers' effects already. Only a superuser may
 * merely switch these off. Returns the statements that put them back.
 */
async function removeForeignKeysAndTriggers(client: pg.Client): Promise<string[]> {
  const { rows } = await client.query<{ remove: string; add: string }>(`
    WITH own AS (
      SELECT pg_class.oid FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
      WHERE nspname = current_schema()
    )
    SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname) AS remove,
      format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname,
        pg_get_constraintdef(oid)) AS add
    FROM pg_constraint WHERE contype = 'f' AND conparentid = 0 AND conrelid IN (TABLE own)
    UNION ALL
    SELECT format('DROP TRIGGER %I ON %s', tgname, tgrelid::regclass), pg_get_triggerdef(oid)
    FROM pg_trigger WHERE NOT tgisinternal AND tgparentid = 0 AND tgrelid IN (TABLE own)`);
  for (const { remove } of rows) await client.query(remove);
  return rows.map(({ add }) => add);
}

/**
 * Builds the schema that the backup had, from this version's own migrations, and fills it. No
 * statement comes from the file. The caller begins the transaction and commits it.
 */
export async function loadDatabase(client: pg.Client, { reader, manifest, report }: Loading) {
  const load = (entry: string, into: string) =>
    pipeline(reader.stream(entry), client.query(copyFrom(`COPY ${into} FROM STDIN`)));

  await client.query(CREATE_MIGRATION_TABLE);
  for (const name of manifest.migrations) await client.query(await readMigration(name));
  await client.query('SET CONSTRAINTS ALL IMMEDIATE');
  const putBack = await removeForeignKeysAndTriggers(client);

  const own = (await listTables(client)).map(({ name }) => name);
  const lacking = own.find((name) => !manifest.tables.some((table) => table.name === name));
  if (lacking) throw new StackError(`The backup lacks the table ${lacking}.`);
  await client.query(`TRUNCATE ${quoted(own)}`);
  const series = timeSeriesTables.filter(({ table }) => own.includes(table));
  await useTimescaleIn(queryBuilderOn(client), series);

  for (const { name, columns } of manifest.tables) {
    if (own.includes(name)) {
      await load(tableEntry(name), `${quoted([name])} (${quoted(columns)})`);
    } else {
      await reader.skip(tableEntry(name));
      if (name !== MIGRATOR_LOCK_TABLE) report(`Left out ${quoted([name])}: not Sublet's table.`);
    }
  }
  for (const statement of putBack) await client.query(statement);
  for (const [name, last] of Object.entries(manifest.sequences)) {
    await client.query('SELECT setval(to_regclass($1), $2)', [quoted([name]), last]);
  }

  await client.query(CREATE_SAVED_JOBS);
  await load(JOBS_ENTRY, 'saved_jobs');
  await client.query(QUEUE_SAVED_JOBS);
  await client.query(`ANALYZE ${quoted(own)}`);
}
