import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Database, openDatabase } from '@sublet/api/platform/database';
import type { Stack } from '@sublet/infra/stack/stack';
import { startTemporaryStack } from '@sublet/infra/stack/temporary';
import { type Client, createClient } from '../support/client.ts';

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

/** The API, as the stack's owner calls it. */
export function clientOf({ access }: Stack): Client {
  return createClient(() => access.url, access.token);
}

/** Gives the work's result, and its seconds. */
export async function timed<Result>(work: () => Promise<Result>): Promise<[Result, number]> {
  const startMs = performance.now();
  const result = await work();
  return [result, (performance.now() - startMs) / 1000];
}

export async function secondsTaken(work: () => Promise<unknown>): Promise<number> {
  const [, seconds] = await timed(work);
  return seconds;
}

/** Percentiles by nearest rank, in whole milliseconds. */
export function spreadOf(timesMs: number[]) {
  const sorted = timesMs.toSorted((a, b) => a - b);
  const at = (share: number) => rounded(sorted[Math.ceil(sorted.length * share) - 1] ?? NaN);
  return { medianMs: at(0.5), p95Ms: at(0.95), worstMs: at(1) };
}

/** Times `probe` again and again, with a gap between, until the signal aborts. */
export async function watchLatency(
  probe: () => Promise<unknown>,
  gapMs: number,
  signal: AbortSignal,
) {
  const latenciesMs: number[] = [];
  while (!signal.aborted) {
    latenciesMs.push(1000 * (await secondsTaken(probe)));
    await sleep(gapMs);
  }
  return spreadOf(latenciesMs);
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
