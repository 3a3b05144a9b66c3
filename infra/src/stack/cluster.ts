// PostgreSQL's folder of data: making one, and telling which version can open it.
import { chown, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { StackError } from '../system/errors.ts';
import { run } from '../system/run.ts';
import type { DatabaseAccount } from './database-account.ts';
import type { DatabaseOptions } from './database.ts';

export const USER = 'sublet';
export const OLDEST_VERSION = 15;

export async function majorVersion(postgres: string): Promise<number> {
  const version = Number(/\d+/.exec(await run(postgres, ['--version']))?.[0]);
  if (version >= OLDEST_VERSION) return version;
  throw new StackError(
    `${postgres} is PostgreSQL ${version}, and Sublet needs ${OLDEST_VERSION} or later. ` +
      'Put a newer one on PATH and set SUBLET_PROGRAMS=path, or use Compose: see docs/running.md.',
  );
}

/** Made under another name and then renamed, so that an interrupted first start leaves nothing. */
export async function createCluster(
  { programs, password, settings, signal }: DatabaseOptions,
  dir: string,
  account: DatabaseAccount,
  version: number,
): Promise<void> {
  const passwordFile = join(dir, 'password');
  await rm(join(dir, 'draft'), { recursive: true, force: true, maxRetries: 5 });
  await writeFile(passwordFile, password, { mode: 0o600 });
  if (account.owner) await chown(passwordFile, account.owner.uid, account.owner.gid);

  const args = [
    `--pgdata=${account.home}/draft`,
    `--pwfile=${account.home}/password`,
    `--username=${USER}`,
    '--auth=scram-sha-256',
    '--encoding=UTF8',
    ...localeFlags(version),
    ...(settings?.fsync === 'off' ? ['--no-sync'] : []),
  ];
  try {
    await account.spawnAs('pipe', (asUser) => run(programs('initdb'), args, { ...asUser, signal }));
  } finally {
    await rm(passwordFile);
  }
  await rename(join(dir, 'draft'), join(dir, 'data'));
}

/** Unicode case folding, with an order that an upgrade of the system's libraries cannot change. */
function localeFlags(version: number): string[] {
  if (version >= 17) return ['--locale=C', '--locale-provider=builtin', '--builtin-locale=C.UTF-8'];
  return ['--locale=C', `--lc-ctype=${process.platform === 'linux' ? 'C' : 'en_US'}.UTF-8`];
}

export async function checkClusterVersion(dir: string, version: number): Promise<void> {
  const written = Number(await readFile(join(dir, 'data/PG_VERSION'), 'utf8'));
  if (written === version) return;
  throw new StackError(
    `${dir} was written by PostgreSQL ${written}, but version ${version} was found. ` +
      `Put version ${written} on PATH and set SUBLET_PROGRAMS=path, or use another data folder.`,
  );
}
