import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { errorMessage, StackError } from '../system/errors.ts';
import { findOnPath } from '../system/host.ts';
import { osRelease } from './apt.ts';
import { isCached } from './cache.ts';
import { postgresBinDir, programsEntry, unpackPrograms, type Progress } from './unpack.ts';

/** Looks a program up by name. Throws, saying what to install, when the machine lacks it. */
export type Programs = (name: ProgramName) => string;

export type ProgramName =
  | 'postgres'
  | 'initdb'
  | 'psql'
  | 'pg_dump'
  | 'pg_restore'
  | 'mosquitto'
  | 'mosquitto_pub'
  | 'mosquitto_sub';

const INSTALL_ADVICE = `Install PostgreSQL 15 or later (with TimescaleDB if you can) and Mosquitto 2, and put them on PATH.
Most package managers call them postgresql, timescaledb and mosquitto.
Or run Sublet with Compose: see docs/running.md.`;

export async function findPrograms(progress: Progress = {}): Promise<Programs> {
  const source = programSource();
  if (source === 'path') return programOnPath;

  let root: string;
  try {
    root = await unpackPrograms(source, progress);
  } catch (error) {
    progress.signal?.throwIfAborted();
    throw new StackError(
      `Could not fetch PostgreSQL and Mosquitto through apt. ${errorMessage(error)}\n` +
        'Try again, or install them yourself and set SUBLET_PROGRAMS=path.',
    );
  }

  const folders = [await postgresBinDir(root), join(root, 'usr/sbin'), join(root, 'usr/bin')];
  return (name) =>
    folders.map((folder) => join(folder, name)).find((path) => existsSync(path)) ??
    programOnPath(name);
}

/** Whether `findPrograms` can do without a download. */
export function programsAreAtHand(): boolean {
  const source = programSource();
  return source === 'path' || isCached(programsEntry(source));
}

function programSource(): 'debian' | 'apt' | 'path' {
  const chosen = process.env.SUBLET_PROGRAMS;
  if (chosen === 'debian' || chosen === 'apt' || chosen === 'path') return chosen;
  if (chosen) throw new StackError(`SUBLET_PROGRAMS must be debian, apt or path, not "${chosen}".`);

  if (!findOnPath('apt-get') || !findOnPath('dpkg-deb')) return 'path';
  const { id, version } = osRelease();
  return id === 'debian' && version >= 12 ? 'debian' : 'apt';
}

function programOnPath(name: ProgramName): string {
  // Servers are often installed outside a user's PATH, or beside a linked sibling.
  const postgres = findOnPath('postgres');
  const elsewhere = ['/usr/sbin', '/usr/local/sbin', '/opt/homebrew/sbin'];
  if (postgres) elsewhere.push(dirname(realpathSync(postgres)));

  const path = findOnPath(name, elsewhere);
  if (!path) throw new StackError(`Cannot find the program ${name}.\n${INSTALL_ADVICE}`);
  return realpathSync(path);
}
