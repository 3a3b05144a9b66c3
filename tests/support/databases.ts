import { randomBytes, randomUUID } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findPrograms } from '@sublet/infra/programs/programs';
import { queryOnce, startDatabase } from '@sublet/infra/stack/database';
import { freePort } from '@sublet/infra/system/ports';
import { inject, onTestFinished } from 'vitest';

/** An empty database on the shared server, for the caller to drop. */
export async function createDatabase() {
  const serverUrl = inject('databaseServerUrl');
  const name = `test_${randomBytes(8).toString('hex')}`;
  await queryOnce(serverUrl, `CREATE DATABASE ${name}`);

  async function drop(): Promise<void> {
    await queryOnce(serverUrl, `DROP DATABASE IF EXISTS ${name} WITH (FORCE)`);
  }
  return { url: new URL(`/${name}`, serverUrl).href, drop };
}

/** The URL of an empty database, which is dropped when the test ends. */
export async function newDatabase(): Promise<string> {
  const { url, drop } = await createDatabase();
  onTestFinished(drop);
  return url;
}

/** A server for this test alone, since the shared one has TimescaleDB loaded. Gives its URL. */
export async function startPlainServer(): Promise<string> {
  const dataDir = await mkdtemp(join(tmpdir(), 'sublet-test-plain-'));
  const { service, url } = await startDatabase({
    programs: await findPrograms(),
    dataDir,
    port: await freePort(),
    password: randomUUID(),
    settings: { fsync: 'off', shared_buffers: '32MB', shared_preload_libraries: '' },
  });
  onTestFinished(async () => {
    await service.stop();
    await rm(dataDir, { recursive: true, force: true });
  });
  return url;
}
