import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { ensurePki } from '@sublet/api/pki/setup';
import { openDatabase } from '@sublet/api/platform/database';
import { migrateJobQueue } from '@sublet/api/platform/jobs/runner';
import { migrate, migrationNames, readMigration } from '@sublet/api/platform/migrate';
import { backUp } from '@sublet/infra/backup/backup';
import { EntryReader, formatLine, writeEntry } from '@sublet/infra/backup/entries';
import { readBackupFile, writeBackupFile } from '@sublet/infra/backup/file';
import { checkBackup, restore } from '@sublet/infra/backup/restore';
import { queryOnce } from '@sublet/infra/stack/database';
import { pino } from 'pino';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { addLease } from '../billing/lease.ts';
import { startApp } from '../support/app.ts';
import { newDatabase, startPlainServer } from '../support/databases.ts';

let app;
let dir;
let file;
let entries;

const newPath = () => join(dir, randomBytes(6).toString('hex'));
const rowsOf = async (url, query) => (await queryOnce(url, query)).rows;

async function entriesOf(path) {
  const reader = new EntryReader(readBackupFile(path));
  await reader.expectFormat();
  const manifest = JSON.parse(await reader.read('manifest.json', Infinity));
  const names = [
    ...manifest.keyFiles.map((name) => `pki/${name}`),
    ...manifest.tables.map(({ name }) => `tables/${name}`),
    'jobs',
  ];
  const content = {};
  for (const name of names) content[name] = await reader.read(name, Infinity);
  return { manifest, content };
}

/** A backup whose checksums are right, whatever is wrong with what it says. */
async function forge({ manifest = {}, content = {} }) {
  async function* all() {
    const changed = Buffer.from(JSON.stringify({ ...entries.manifest, ...manifest }));
    yield formatLine();
    yield* writeEntry('manifest.json', [changed]);
    for (const [name, bytes] of Object.entries({ ...entries.content, ...content })) {
      if (bytes) yield* writeEntry(name, [bytes]);
    }
  }
  const path = newPath();
  await writeBackupFile(path, all(), {});
  return path;
}

async function edited(change) {
  const path = newPath();
  await writeFile(path, change(await readFile(file)));
  return path;
}

const replaced = (from, to) =>
  edited((bytes) => gzipSync(Buffer.from(gunzipSync(bytes).toString().replace(from, to))));

const restoreWith = (options) => restore({ file, pkiDir: newPath(), report() {}, ...options });

/** Every row of every table, with the sequences, triggers, constraints and waiting jobs. */
async function everythingIn(url) {
  const own = "IN (SELECT oid FROM pg_class WHERE relnamespace = 'public'::regnamespace)";
  const queries = [
    ...entries.manifest.tables
      .filter(({ name }) => name !== 'kysely_migration_lock')
      .map(({ name }) => `SELECT '${name}' || whole::text FROM ${name} AS whole`),
    `SELECT sequencename || last_value FROM pg_sequences WHERE schemaname = 'public'`,
    `SELECT pg_get_triggerdef(oid) FROM pg_trigger
      WHERE NOT tgisinternal AND tgname <> 'ts_insert_blocker' AND tgrelid ${own}`,
    `SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint
      WHERE conrelid ${own} AND conname NOT LIKE 'kysely%'`,
    `SELECT (task_identifier, queue_name, run_at, attempts, max_attempts, key)::text
      FROM graphile_worker.jobs`,
    'SELECT payload::text FROM graphile_worker._private_jobs',
  ];
  return rowsOf(url, `${queries.join(' UNION ALL ')} ORDER BY 1`);
}

beforeAll(async () => {
  dir = await mkdtemp(join(tmpdir(), 'sublet-backups-'));
  app = await startApp();
  const lease = await addLease(app, { tenant: 'acme', since: ['2025-02-01T00:00:00Z'] });
  await app.api.patch('/tenants/acme', { name: 'Ünï \\N \\. "x" 日本' });
  await lease.run(123_456_789, '2025-02-20T00:00:00Z');
  await lease.finalise('2025-02');
  await app.stopApi();
  await queryOnce(
    app.config.databaseUrl,
    `SELECT graphile_worker.add_job('later', '{"a": "b\\tc"}', 'queue', '2030-01-01', 7, 'key');
     UPDATE graphile_worker._private_jobs SET attempts = 3;
     INSERT INTO connection_changes (device_id, setting, value, sealed_password, state, requested_at)
     VALUES ('acme-0', 'wifi', 'a', decode('000a5cff', 'hex'), 'pending', now());
     INSERT INTO usage_folded (day, device_id, fleet_id, task_id, tier_id, ticks)
     VALUES ('2025-01-01', 'acme-0', 'default', 'acme-task', 'standard', array_fill(1, ARRAY[24]))`,
  );
  file = newPath();
  await backUp({ file, ...app.config });
  entries = await entriesOf(file);
});
afterAll(async () => {
  await app.stop();
  await rm(dir, { recursive: true, force: true });
});

test('everything survives a move to plain PostgreSQL, as an ordinary user, and back', async () => {
  const serverUrl = await startPlainServer();
  await queryOnce(serverUrl, "CREATE USER tenant PASSWORD 'secret'");
  await queryOnce(serverUrl, 'CREATE DATABASE plain OWNER tenant');
  const plain = `postgres://tenant:secret@${new URL(serverUrl).host}/plain`;
  const original = await everythingIn(app.config.databaseUrl);

  const pkiDir = newPath();
  await restoreWith({ databaseUrl: plain, pkiDir });
  expect(await everythingIn(plain)).toEqual(original);
  expect(await rowsOf(plain, "SELECT FROM pg_extension WHERE extname ~ 'timescale'")).toEqual([]);
  await expect(queryOnce(plain, 'DELETE FROM invoices')).rejects.toThrow('cannot be changed');

  // With the keys still in place, as when only the database was lost.
  const [second, timescale] = [newPath(), await newDatabase()];
  await backUp({ file: second, databaseUrl: plain, pkiDir });
  await restoreWith({ file: second, databaseUrl: timescale, pkiDir });
  expect(await everythingIn(timescale)).toEqual(original);
  expect(await rowsOf(timescale, "SELECT show_chunks('usage_folded')")).not.toEqual([]);
});

test('verified devices must answer a new challenge, and mismatched ones stay so', async () => {
  const [source, restored, path] = [await newDatabase(), await newDatabase(), newPath()];
  await restoreWith({ databaseUrl: source });
  await queryOnce(
    source,
    `INSERT INTO devices (id, fleet_id) VALUES ('mismatched', 'default'), ('verified', 'default');
     INSERT INTO attestations (
       device_id, verdict, nonce, image_bytes, challenged_digest, reported_digest,
       challenged_in_version, challenged_at, stage, next_at, finding, verified_at
     )
     SELECT id, id, 'n', 1, 'd', 'd', 1, now(), 'answered', now(), '{}', now()
     FROM devices WHERE id IN ('mismatched', 'verified')`,
  );
  await backUp({ file: path, databaseUrl: source, pkiDir: app.config.pkiDir });
  await restoreWith({ file: path, databaseUrl: restored });

  const standings =
    'SELECT verdict, stage, finding, verified_at FROM attestations ORDER BY device_id';
  expect(await rowsOf(restored, standings)).toEqual([
    { verdict: 'mismatched', stage: 'answered', finding: {}, verified_at: expect.any(Date) },
    { verdict: 'unverified', stage: 'void', finding: null, verified_at: null },
  ]);
  expect(await rowsOf(restored, 'SELECT device_id FROM attestation_news')).toEqual([
    { device_id: 'verified' },
  ]);
});

test("an older version's backup is restored as it was, and can then be migrated", async () => {
  const [older, restored, path] = [await newDatabase(), await newDatabase(), newPath()];
  const all = await migrationNames();
  const statements = await Promise.all(all.slice(0, 18).map(readMigration));
  const rows = all.slice(0, 18).map((name) => `('${name}', '2025-01-01T00:00:00Z')`);
  await queryOnce(
    older,
    `CREATE TABLE kysely_migration (name text, timestamp text);
     INSERT INTO kysely_migration VALUES ${rows.join()};
     ${statements.join(';')};
     INSERT INTO devices (id, fleet_id) VALUES ('old', 'default');
     CREATE TABLE notes (text text)`,
  );
  const db = openDatabase(restored);
  onTestFinished(() => db.destroy());
  await migrateJobQueue({ config: { databaseUrl: older }, db, log: pino({ level: 'silent' }) });

  await backUp({ file: path, databaseUrl: older, pkiDir: app.config.pkiDir });
  const said = [];
  await restoreWith({ file: path, databaseUrl: restored, report: (line) => said.push(line) });
  expect(said).toContain(`Left out "notes": not Sublet's table.`);
  expect(await rowsOf(restored, 'TABLE kysely_migration')).toHaveLength(18);
  await migrate(db);
  expect(await rowsOf(restored, 'TABLE kysely_migration')).toHaveLength(all.length);
  expect(await rowsOf(restored, 'SELECT id FROM devices')).toEqual([{ id: 'old' }]);
});

test.each([
  ['no backup', () => edited(() => 'hello'), 'not a Sublet backup'],
  ['an empty file', () => edited(() => ''), 'not a Sublet backup'],
  ['another archive', () => edited(() => gzipSync('a'.repeat(99))), 'not a Sublet backup'],
  ['a missing file', newPath, 'Cannot read'],
  ['a folder', () => dir, 'not a file'],
  ['half a file', () => edited((bytes) => bytes.subarray(0, bytes.length / 2)), 'incomplete'],
  ['one without its last byte', () => edited((bytes) => bytes.subarray(0, -1)), 'incomplete'],
  [
    'a flipped bit',
    () => edited((bytes) => bytes.fill(bytes[3000] ^ 1, 3000, 3001)),
    /altered|incomplete/,
  ],
  ['an edited row', () => replaced('INV-000001', 'INV-000002'), 'fails its checksum'],
  ['a missing entry', () => forge({ content: { jobs: undefined } }), 'incomplete'],
  ['an extra entry', () => forge({ content: { more: Buffer.from('x') } }), 'more than its'],
  ['a newer format', () => replaced('sublet-backup 1', 'sublet-backup 2'), 'Upgrade Sublet'],
  ['a newer schema', () => forge({ manifest: { migrations: ['9999-next'] } }), 'newer Sublet'],
  ['no keys', () => forge({ manifest: { keyFiles: [] } }), 'lacks ca.crt'],
  ...['../ca.key', '/tmp/ca.key', 'a/b', 'a\\b', '..'].map((name) => [
    `the path ${name}`,
    () => forge({ manifest: { keyFiles: [name] } }),
    'unsafe path',
  ]),
])('refuses %s, and makes no folder', async (_, make, cause) => {
  const dataDir = newPath();
  const options = { file: await make(), dataDir, pkiDir: join(dataDir, 'pki') };
  await expect(restoreWith(options)).rejects.toThrow(cause);
  expect(existsSync(dataDir)).toBe(false);
});

test('refuses a folder or a database that is not empty', async () => {
  const used = newPath();
  await ensurePki(used, []);
  const key = await readFile(join(used, 'ca.key'));
  const databaseUrl = await newDatabase();

  await expect(restoreWith({ dataDir: used })).rejects.toThrow('is not empty');
  await expect(restoreWith({ databaseUrl, pkiDir: used })).rejects.toThrow('is not empty');
  await expect(restoreWith(app.config)).rejects.toThrow('The database is not empty');
  expect(await readFile(join(used, 'ca.key'))).toEqual(key);
});

test('a failure at the very end leaves the database and the folders as they were', async () => {
  const [databaseUrl, dataDir, pkiDir] = [await newDatabase(), newPath(), newPath()];
  const orphans = await forge({ content: { 'tables/fleets': Buffer.alloc(0) } });
  await mkdir(dataDir);

  const restoring = restoreWith({ file: orphans, databaseUrl, dataDir, pkiDir });
  await expect(restoring).rejects.toThrow('foreign key');
  const tables = "SELECT FROM pg_tables WHERE schemaname IN ('public', 'graphile_worker')";
  expect(await rowsOf(databaseUrl, tables)).toEqual([]);
  expect(await readdir(dataDir)).toEqual([]);
  expect(existsSync(pkiDir)).toBe(false);
});

test('an encrypted backup needs its passphrase, and shows that it was cut', async () => {
  const [path, passphrase] = [newPath(), 'twelve letters'];
  await backUp({ file: path, ...app.config, passphrase });
  await expect(checkBackup({ file: path })).rejects.toThrow('is encrypted');
  await expect(checkBackup({ file: path, passphrase: 'wrong' })).rejects.toThrow('does not open');
  await writeFile(path, (await readFile(path)).subarray(0, -1));
  await expect(checkBackup({ file: path, passphrase })).rejects.toThrow('incomplete or altered');
});

test('a backup that cannot be right leaves no file, and replaces none', async () => {
  const [out, strangers] = [newPath(), newPath()];
  await Promise.all([mkdir(out), ensurePki(strangers, [])]);
  const attempt = (change) => backUp({ file: join(out, 'backup'), ...app.config, ...change });

  await expect(attempt({ pkiDir: out })).rejects.toThrow('Cannot find');
  await expect(attempt({ pkiDir: strangers })).rejects.toThrow('did not sign');
  await expect(attempt({ databaseUrl: await newDatabase() })).rejects.toThrow('never run');
  await expect(attempt({ file })).rejects.toThrow('exists already');

  async function* failing() {
    yield randomBytes(1_000_000);
    await Promise.reject(new Error('Connection lost'));
  }
  await expect(writeBackupFile(join(out, 'backup'), failing(), {})).rejects.toThrow('lost');
  expect(await readdir(out)).toEqual([]);
});
