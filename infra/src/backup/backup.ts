import type pg from 'pg';
import { to as copyTo } from 'pg-copy-streams';
import { isFromAuthority, newestCertificate } from '../stack/key-match.ts';
import { StackError } from '../system/errors.ts';
import { subletVersion } from '../system/version.ts';
import { listTables, quoted, withConnection } from './connection.ts';
import { formatLine, writeEntry } from './entries.ts';
import { writeBackupFile } from './file.ts';
import { SELECT_JOBS } from './jobs.ts';
import { type Keys, readKeys } from './keys.ts';
import { JOBS_ENTRY, keyEntry, type Manifest, MANIFEST_ENTRY, tableEntry } from './manifest.ts';

export interface BackupOptions {
  file: string;
  databaseUrl: string;
  pkiDir: string;
  devicePort?: number;
  passphrase?: string;
  signal?: AbortSignal;
}

/** Locks before it looks, as a snapshot does not protect against a migration or a dropped chunk. */
async function beginSnapshot(client: pg.Client): Promise<void> {
  const names = (await listTables(client)).map(({ name }) => name);
  if (!names.includes('kysely_migration') || !names.includes('devices')) {
    throw new StackError('Sublet has never run on this database, so there is nothing to back up.');
  }
  await client.query('BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY');
  await client.query(`LOCK TABLE ${quoted(names)} IN ACCESS SHARE MODE`);
}

async function describeDatabase(client: pg.Client) {
  const migrations = await client.query<{ name: string }>(
    'SELECT name FROM kysely_migration ORDER BY name',
  );
  // Sequences ignore the snapshot, so these are at or past every value in it.
  const sequences = await client.query<{ name: string; last: string }>(`
    SELECT sequencename AS name, last_value AS last FROM pg_sequences
    WHERE schemaname = current_schema() AND last_value IS NOT NULL`);
  return {
    migrations: migrations.rows.map(({ name }) => name),
    tables: await listTables(client),
    sequences: Object.fromEntries(sequences.rows.map(({ name, last }) => [name, last])),
  };
}

async function* content(client: pg.Client, manifest: Manifest, keys: Keys) {
  const rowsOf = (query: string) => client.query(copyTo(`COPY (${query}) TO STDOUT`));

  yield formatLine();
  yield* writeEntry(MANIFEST_ENTRY, [Buffer.from(JSON.stringify(manifest))]);
  for (const [name, bytes] of keys) yield* writeEntry(keyEntry(name), [bytes]);
  for (const { name, columns } of manifest.tables) {
    // Through a query, which reads a hypertable's chunks as one ordinary table.
    yield* writeEntry(tableEntry(name), rowsOf(`SELECT ${quoted(columns)} FROM ${quoted([name])}`));
  }
  yield* writeEntry(JOBS_ENTRY, rowsOf(SELECT_JOBS));
}

/** Writes the database as it is at one moment, with the keys. Sublet may go on running. */
export async function backUp(options: BackupOptions) {
  const keys = await readKeys(options.pkiDir);

  return withConnection(options.databaseUrl, options.signal, async (client) => {
    await beginSnapshot(client);
    const takenAt = new Date().toISOString();
    const certificate = await newestCertificate(client);
    if (certificate && !isFromAuthority(certificate, keys.get('ca.crt') ?? '')) {
      throw new StackError(
        `The keys in ${options.pkiDir} did not sign this database's devices. ` +
          'Check --data-dir, DATABASE_URL and SUBLET_PKI_DIR.',
      );
    }

    const manifest: Manifest = {
      subletVersion: subletVersion(),
      takenAt,
      devicePort: options.devicePort,
      keyFiles: [...keys.keys()],
      ...(await describeDatabase(client)),
    };
    const sizeBytes = await writeBackupFile(options.file, content(client, manifest, keys), options);
    return { manifest, sizeBytes };
  });
}
