import { findPrograms } from '../programs/programs.ts';
import { claimDataDir } from '../stack/data-dir.ts';
import { startDatabase } from '../stack/database.ts';
import { loadState, saveState, type State } from '../stack/state.ts';
import { freePort } from '../system/ports.ts';
import { forgetVerifications } from './attestations.ts';
import { withConnection } from './connection.ts';
import { damaged, EntryReader } from './entries.ts';
import { readBackupFile } from './file.ts';
import { prepareFolder, requireEmptyFolder } from './folders.ts';
import { ESSENTIAL_KEYS, holdsSameKeys, type Keys, MAX_KEY_BYTES, writeKeys } from './keys.ts';
import { loadDatabase, requireEmptyDatabase, withJobQueue } from './load.ts';
import { JOBS_ENTRY, keyEntry, type Manifest, readManifest, tableEntry } from './manifest.ts';
import { type LastNumbers, skipIssuedNumbers } from './numbers.ts';

export interface BackupSource {
  file: string;
  passphrase?: string;
  signal?: AbortSignal;
}

export interface RestoreOptions extends BackupSource, LastNumbers {
  /** Without `databaseUrl`, the database is made in it. */
  dataDir?: string;
  databaseUrl?: string;
  pkiDir: string;
  report: (line: string) => void;
}

interface Opened {
  reader: EntryReader;
  manifest: Manifest;
  keys: Keys;
}

/** Reads as far as the first table, and leaves the rest to `use`. */
async function withBackup<T>(source: BackupSource, use: (backup: Opened) => Promise<T>) {
  const reader = new EntryReader(readBackupFile(source.file, source.passphrase));
  try {
    const manifest = await readManifest(reader);
    const keys: Keys = new Map();
    let roomBytes = MAX_KEY_BYTES;
    for (const name of manifest.keyFiles) {
      const content = await reader.read(keyEntry(name), roomBytes);
      roomBytes -= content.length;
      keys.set(name, content);
    }
    const missing = ESSENTIAL_KEYS.find((name) => !keys.has(name));
    if (missing) throw damaged(`it lacks ${missing}`);
    return await use({ reader, manifest, keys });
  } finally {
    await reader.close();
  }
}

/** Reads the whole file against its checksums, and writes nothing. */
export function checkBackup(source: BackupSource): Promise<Omit<Opened, 'reader'>> {
  return withBackup(source, async ({ reader, manifest, keys }) => {
    for (const name of [...manifest.tables.map((table) => tableEntry(table.name)), JOBS_ENTRY]) {
      source.signal?.throwIfAborted();
      await reader.skip(name);
    }
    await reader.expectEnd();
    return { manifest, keys };
  });
}

/** In one transaction. `beforeCommit` can still undo it, by failing. */
function restoreDatabase(url: string, options: RestoreOptions, beforeCommit: () => Promise<void>) {
  return withConnection(url, options.signal, async (client) => {
    await client.query("SELECT pg_advisory_lock(hashtext('sublet:restore'))");
    await requireEmptyDatabase(client);
    await withJobQueue(client, url, async () => {
      await client.query('BEGIN');
      await withBackup(options, (backup) => loadDatabase(client, { ...backup, ...options }));
      await skipIssuedNumbers(client, options);
      await forgetVerifications(client);
      await beforeCommit();
      await client.query('COMMIT');
    });
  });
}

async function withNewDatabase(
  dataDir: string,
  { databasePassword: password }: State,
  { report, signal }: RestoreOptions,
  use: (url: string) => Promise<void>,
): Promise<void> {
  const programs = await findPrograms({ report, signal });
  const port = await freePort();
  const { url, service } = await startDatabase({ programs, dataDir, port, password, signal });
  await use(url).finally(() => service.stop());
}

/** Either all of it is restored, or the folders and the database are left as they were. */
export async function restore(options: RestoreOptions): Promise<Manifest> {
  const { dataDir, databaseUrl, pkiDir, report, signal } = options;
  // The quick refusals come before the long read.
  if (dataDir) await requireEmptyFolder(dataDir);
  if (databaseUrl) await withConnection(databaseUrl, signal, requireEmptyDatabase);

  report('Checking the backup');
  const { manifest, keys } = await checkBackup(options);
  // When only the database was lost, the keys are still in place, and often read-only.
  const hasKeys = await holdsSameKeys(pkiDir, keys);
  if (!hasKeys) await requireEmptyFolder(pkiDir);

  const undo: (() => Promise<void>)[] = [];
  async function putKeys(): Promise<void> {
    if (hasKeys) return;
    await requireEmptyFolder(pkiDir);
    undo.unshift(await prepareFolder(pkiDir));
    await writeKeys(pkiDir, keys);
  }
  const restoreInto = (url: string) => restoreDatabase(url, options, putKeys);

  async function fillDataDir(dir: string): Promise<void> {
    const emptyAgain = await prepareFolder(dir);
    const claim = await claimDataDir(dir, report);
    try {
      // Only with the folder claimed is it certain that whatever appears in it is ours.
      await requireEmptyFolder(dir, 'run');
      undo.unshift(emptyAgain);
      const state = await loadState(dir);
      if (!databaseUrl) await withNewDatabase(dir, state, options, restoreInto);
      // After the folder's own database, since `sublet start` refuses one that lacks this file.
      await saveState(dir, { ...state, ports: { devices: manifest.devicePort }, demo: false });
      // Last, since a commit elsewhere cannot be undone.
      if (databaseUrl) await restoreInto(databaseUrl);
    } finally {
      claim.stop();
    }
  }

  report('Restoring');
  try {
    if (dataDir) await fillDataDir(dataDir);
    else if (databaseUrl) await restoreInto(databaseUrl);
    else throw new Error('A restore needs a data folder or a database.');
  } catch (error) {
    for (const step of undo) await step();
    throw error;
  }
  return manifest;
}
