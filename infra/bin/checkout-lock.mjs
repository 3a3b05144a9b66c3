import { mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

const locksDir = fileURLToPath(new URL('../../.cache/locks', import.meta.url));

/** A claim this old was left by a crash, even if some process has its id by now. */
const LONGEST_CLAIM_MS = 10 * 60_000;

/**
 * Lets one process at a time do `work` on the checkout. Each writes its claim and then looks for
 * another's, so two can both step back but never both proceed.
 * @param {string} name
 * @param {() => void | Promise<void>} work
 * @param {AbortSignal} [signal]
 */
export async function withCheckoutLock(name, work, signal) {
  const dir = join(locksDir, name);
  const claim = join(dir, String(process.pid));
  mkdirSync(dir, { recursive: true });

  for (;;) {
    writeFileSync(claim, '');
    try {
      if (!readdirSync(dir).some((pid) => isRival(dir, pid))) {
        await work();
        return;
      }
    } finally {
      rmSync(claim);
    }
    await sleep(200 + Math.random() * 300, undefined, { signal });
  }
}

/**
 * @param {string} dir
 * @param {string} pid
 */
function isRival(dir, pid) {
  if (Number(pid) === process.pid) return false;
  try {
    process.kill(Number(pid), 0);
    return Date.now() - statSync(join(dir, pid)).mtimeMs < LONGEST_CLAIM_MS;
  } catch {
    return false;
  }
}
