import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Running } from './services.ts';

/** Waits, but no longer than until the signal aborts. */
export async function pause(durationMs: number, signal: AbortSignal): Promise<void> {
  await sleep(durationMs, undefined, { signal }).catch(() => undefined);
}

/** By each loop's name, since the process started. */
export const failuresByLoop = new Map<string, number>();

/** Runs `work` now and again `restMs` after each run ends. A failure is logged, not fatal. */
export function repeat(
  { name, restMs, log }: { name: string; restMs: number; log: Logger },
  work: (signal: AbortSignal) => Promise<unknown>,
): Running {
  const stopping = new AbortController();
  const countFailures = (more: number) =>
    failuresByLoop.set(name, (failuresByLoop.get(name) ?? 0) + more);
  countFailures(0);

  async function loop(): Promise<void> {
    while (!stopping.signal.aborted) {
      try {
        await work(stopping.signal);
      } catch (error) {
        countFailures(1);
        log.error({ err: error }, `${name} failed, and will be tried again`);
      }
      await pause(restMs, stopping.signal);
    }
  }

  const finished = loop();
  return {
    async stop() {
      stopping.abort();
      await finished;
    },
  };
}

/** Resolves when any of the signals aborts. */
export function untilAborted(...signals: AbortSignal[]): Promise<void> {
  return new Promise((resolve) => {
    function finish(): void {
      for (const signal of signals) signal.removeEventListener('abort', finish);
      resolve();
    }
    for (const signal of signals) signal.addEventListener('abort', finish);
    if (signals.some((signal) => signal.aborted)) finish();
  });
}
