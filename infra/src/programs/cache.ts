import { existsSync } from 'node:fs';
import { chmod, lstat, mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { errorMessage, StackError } from '../system/errors.ts';
import { runningAsRoot } from '../system/host.ts';
import { inspectProcess } from '../system/processes.ts';

/**
 * Returns the cache entry called `name`, first calling `fill` if there is none. An entry appears
 * whole, by one rename, so neither an interruption nor a second process can leave half of one.
 */
export async function cached(
  name: string,
  fill: (paths: { draft: string; scratch: string; final: string }) => Promise<void>,
): Promise<string> {
  const cacheDir = await openCacheDir();
  const final = join(cacheDir, name);
  if (existsSync(final)) return final;

  await removeAbandonedWork(cacheDir);
  const scratch = await mkdtemp(join(cacheDir, `work-${process.pid}-`));
  const draft = join(scratch, 'draft');
  try {
    await mkdir(draft);
    await fill({ draft, scratch, final });
    await chmod(draft, 0o755);
    await rename(draft, final);
  } catch (error) {
    const anotherProcessFinishedFirst = existsSync(final);
    if (!anotherProcessFinishedFirst) throw error;
  } finally {
    await rm(scratch, { recursive: true, force: true, maxRetries: 3 });
  }
  return final;
}

function candidateDirs(): string[] {
  const { SUBLET_CACHE_DIR, XDG_CACHE_HOME } = process.env;
  if (SUBLET_CACHE_DIR) return [resolve(SUBLET_CACHE_DIR)];

  // Root's home is closed to the unprivileged user that runs the database.
  const usual = runningAsRoot ? '/var/cache' : XDG_CACHE_HOME || join(homedir(), '.cache');
  return [join(usual, 'sublet'), `/var/tmp/sublet-${process.getuid?.() ?? 'cache'}`];
}

async function openCacheDir(): Promise<string> {
  const failures: string[] = [];
  for (const dir of candidateDirs()) {
    try {
      const created = await mkdir(dir, { recursive: true });
      if (created) await chmod(dir, 0o755);
      // Programs are run from here, so nobody else may be able to put one in.
      const { uid, mode } = await lstat(dir);
      if (uid === process.getuid?.() && (mode & 0o022) === 0) return dir;
      failures.push(`${dir} is a link, or other users can write to it`);
    } catch (error) {
      failures.push(errorMessage(error));
    }
  }
  throw new StackError(
    `There is no folder to keep downloads in (${failures.join('; ')}). Set SUBLET_CACHE_DIR.`,
  );
}

async function removeAbandonedWork(cacheDir: string): Promise<void> {
  for (const entry of await readdir(cacheDir)) {
    const pid = /^work-(\d+)-\w{6}$/.exec(entry)?.[1];
    if (pid && !inspectProcess(Number(pid))) {
      await rm(join(cacheDir, entry), { recursive: true, force: true, maxRetries: 3 });
    }
  }
}
