import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Database, openDatabase } from '@sublet/api/platform/database';
import type { Stack } from '@sublet/infra/stack/stack';
import { startTemporaryStack } from '@sublet/infra/stack/temporary';

const GIVE_UP_MS = 10 * 60_000;

export async function onOwnStack<T>(
  measure: (stack: Stack, db: Database) => Promise<T>,
  env: Record<string, string> = {},
): Promise<T> {
  const stack = await startTemporaryStack({ env });
  const db = openDatabase(stack.env.DATABASE_URL);
  try {
    return await measure(stack, db);
  } finally {
    await db.destroy();
    await stack.stop();
  }
}

export async function secondsTaken(work: () => Promise<unknown>): Promise<number> {
  const startMs = performance.now();
  await work();
  return (performance.now() - startMs) / 1000;
}

export async function until(isDone: () => Promise<boolean>, everyMs: number): Promise<void> {
  const signal = AbortSignal.timeout(GIVE_UP_MS);
  while (!(await isDone())) await sleep(everyMs, undefined, { signal });
}

/** The most resident memory that a process has had, as Linux reports it. */
export async function peakMemoryMb(pid: number | undefined): Promise<number> {
  const status = await readFile(`/proc/${String(pid)}/status`, 'utf8');
  const kibibytes = Number(/VmHWM:\s+(\d+)/.exec(status)?.[1]);
  return Math.round((kibibytes * 1024) / 1e6);
}

export function rounded(value: number, digits = 0): number {
  return Number(value.toFixed(digits));
}

export function progress(line: string): void {
  console.error(line);
}
