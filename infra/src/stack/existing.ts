// For commands that work on an installation, whether or not it is running.
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { findPrograms } from '../programs/programs.ts';
import { StackError } from '../system/errors.ts';
import { freePort } from '../system/ports.ts';
import { claimDataDir, currentOwner } from './data-dir.ts';
import { databaseUrl, startDatabase } from './database.ts';
import { loadState } from './state.ts';

export function pkiDirOf(dataDir: string, env: NodeJS.ProcessEnv): string {
  return resolve(env.INIT_CWD ?? '.', env.SUBLET_PKI_DIR || join(dataDir, 'pki'));
}

/** Uses the running stack's database, or else starts it for as long as `use` takes. */
export async function withDatabase<T>(
  dataDir: string,
  use: (url: string) => Promise<T>,
): Promise<T> {
  if (process.env.DATABASE_URL) return use(process.env.DATABASE_URL);

  if (!existsSync(join(dataDir, 'postgres/data'))) {
    throw new StackError(`${dataDir} holds no database. Give --data-dir, or set DATABASE_URL.`);
  }
  const { ports, databasePassword: password } = await loadState(dataDir);
  if (currentOwner(dataDir) && ports.database) return use(databaseUrl(ports.database, password));

  const claim = await claimDataDir(dataDir, console.error);
  try {
    const programs = await findPrograms({ report: console.error });
    const database = await startDatabase({ programs, dataDir, port: await freePort(), password });
    return await use(database.url).finally(() => database.service.stop());
  } finally {
    claim.stop();
  }
}
