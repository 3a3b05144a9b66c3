import { spawnSync, type SpawnOptions } from 'node:child_process';
import { closeSync, mkdirSync, openSync, statSync } from 'node:fs';
import { runningAsRoot } from '../system/host.ts';
import { run } from '../system/run.ts';

const NOBODY = { uid: 65534, gid: 65534 };

/** How PostgreSQL's programs, which refuse to run as root, get at their folder. */
export interface DatabaseAccount {
  /** The folder's path as those programs must spell it. */
  home: string;
  /** Calls `launch` with the options to spawn one with. */
  spawnAs<T>(output: number | 'pipe', launch: (options: SpawnOptions) => T): T;
  /** The owner to give to files made for them, when that is not this process's user. */
  owner: { uid: number; gid: number } | undefined;
}

/**
 * Under root, the programs run as an unprivileged user, who may be unable to walk down to `dir`
 * (through /root, say). So they inherit `dir` already open and reach it through /proc, and no
 * folder above it has to be opened up.
 */
export async function prepareDatabaseAccount(dir: string): Promise<DatabaseAccount> {
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  const owner = runningAsRoot ? unprivilegedUser() : undefined;
  if (owner && statSync(dir).uid !== owner.uid) {
    await run('chown', ['-R', `${owner.uid}:${owner.gid}`, dir]);
  }

  return {
    owner,
    home: owner && process.platform === 'linux' ? '/proc/self/fd/3' : dir,
    spawnAs(output, launch) {
      const descriptor = openSync(dir, 'r');
      try {
        return launch({
          ...owner,
          cwd: '/',
          // PG* variables meant for another server must not leak in.
          env: { PATH: process.env.PATH, LC_ALL: 'C' },
          stdio: ['ignore', output, output, descriptor],
        });
      } finally {
        closeSync(descriptor);
      }
    },
  };
}

function unprivilegedUser(): { uid: number; gid: number } {
  const id = (flag: string) => Number(spawnSync('id', [flag, 'postgres']).stdout.toString());
  const uid = id('-u');
  return uid > 0 ? { uid, gid: id('-g') } : NOBODY;
}
