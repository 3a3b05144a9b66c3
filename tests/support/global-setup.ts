import { randomUUID } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findPrograms } from '@sublet/infra/programs/programs';
import { startDatabase } from '@sublet/infra/stack/database';
import { freePort } from '@sublet/infra/system/ports';
import type { TestProject } from 'vitest/node';

declare module 'vitest' {
  interface ProvidedContext {
    databaseServerUrl: string;
  }
}

/** One private database server for the run. Each `startServices` makes a database in it. */
export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  const programs = await findPrograms({ report: console.log });
  const dataDir = await mkdtemp(join(tmpdir(), 'sublet-test-database-'));
  const database = await startDatabase({
    programs,
    dataDir,
    port: await freePort(),
    password: randomUUID(),
    // Nothing here has to survive a power cut.
    settings: { fsync: 'off', shared_buffers: '256MB', max_connections: '300' },
  });
  project.provide('databaseServerUrl', database.url);

  return async () => {
    await database.service.stop();
    await rm(dataDir, { recursive: true, force: true });
  };
}
