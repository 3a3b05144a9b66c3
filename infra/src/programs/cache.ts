import { existsSync } from 'node:fs';
import { chmod, lstat, mkdir, mkdtemp, readdir, rename, rm, utimes } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { DAY_MS, HOUR_MS } from '@sublet/schemas/durations';
import { errorMessage, StackError } from '../system/errors.ts';
import { runningAsRoot } from '../system/host.ts';
import { inspectProcess } from '../system/processes.ts';

/** Entries that are named by their inputs, so that every edit or upload adds one. */
const COMPILED = /^(firmware|object|translation|example)-/;
const KEEP_UNUSED_MS = 14 * DAY_MS;

const prunedAtMs = new Map<string, number>();
const PRUNE_EVERY_MS = HOUR_MS;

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
  if (existsSync(final)) {
    // Its time says when it was last used. A read-only cache is never pruned, so needs none.
    if (COMPILED.test(name)) await utimes(final, new Date(), new Date()).catch(() => undefined);
    return final;
  }

  await removeAbandonedWork(cacheDir);
  await removeUnusedCompiles(cacheDir);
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

export function isCached(name: string): boolean {
  return candidateDirs().some((dir) => existsSync(join(dir, name)));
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

async function removeUnusedCompiles(cacheDir: string): Promise<void> {
  if (Date.now() - (prunedAtMs.get(cacheDir) ?? 0) < PRUNE_EVERY_MS) return;
  prunedAtMs.set(cacheDir, Date.now());

  for (const entry of (await readdir(cacheDir)).filter((name) => COMPILED.test(name))) {
    const stats = await lstat(join(cacheDir, entry)).catch(() => undefined);
    if (!stats || Date.now() - stats.mtimeMs < KEEP_UNUSED_MS) continue;
    // Moved away first, so that half of an entry is never taken for a whole one.
    const bin = await mkdtemp(join(cacheDir, `work-${process.pid}-`));
    await rename(join(cacheDir, entry), join(bin, entry)).catch(() => undefined);
    await rm(bin, { recursive: true, force: true, maxRetries: 3 });
  }
}
