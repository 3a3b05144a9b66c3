// One boot of a virtual device: a process, from its start to the reset that it ends in.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { StackError } from '../system/errors.ts';
import { lastLines } from '../system/run.ts';
import type { Reset } from './boot-flags.ts';
import { type ConsoleLine, parseConsoleLine } from './device-console.ts';

export interface NextBoot {
  reset: Reset;
  afterMs: number;
}

interface Listeners {
  onLine: (line: ConsoleLine) => void;
  /** It died unasked. */
  onCrash: (description: string) => void;
}

/** As in firmware/ports/linux/power.h. */
const EXIT_OFF = 0;
const EXIT_CANNOT_RUN = 2;
const RESETS_BY_EXIT_CODE: Partial<Record<number, Reset>> = {
  10: 'deep_sleep',
  11: 'restart',
  12: 'watchdog',
};
const LOADER_FAILED = 127;

/** Keeps an image that dies at once from taking a whole CPU. */
export const PANIC: NextBoot = { reset: 'panic', afterMs: 250 };
const KEPT_ERROR_CHARACTERS = 8192;

export function spawnFirmware(executable: string, flags: string[]) {
  // It ends when its input closes, so it cannot outlive this process. Detached, it is spared
  // the terminal's Ctrl-C.
  const child = spawn(executable, flags, { detached: true });
  // A message to a device that has just reset is lost, as on a network.
  child.stdin.on('error', () => undefined);
  return child;
}

/** Gives the boot that follows, or `undefined` if it switched off. Throws if it cannot run. */
export async function followFirmware(
  child: ChildProcessWithoutNullStreams,
  { onLine, onCrash }: Listeners,
): Promise<NextBoot | undefined> {
  let errors = '';
  let sleepMs = 0;
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    errors = (errors + text).slice(0, KEPT_ERROR_CHARACTERS);
  });
  createInterface({ input: child.stdout }).on('line', (text) => {
    const line = parseConsoleLine(text);
    if (line?.type === 'sleep') sleepMs = line.durationMs;
    if (line) onLine(line);
  });
  await once(child, 'close');

  const { exitCode, signalCode, killed } = child;
  if (exitCode === EXIT_OFF) return undefined;
  if (exitCode === EXIT_CANNOT_RUN || exitCode === LOADER_FAILED) {
    throw new StackError(lastLines(errors));
  }
  const asked = RESETS_BY_EXIT_CODE[exitCode ?? -1];
  if (asked) return { reset: asked, afterMs: sleepMs };
  if (!killed) onCrash(`${signalCode ?? `exit status ${exitCode}`}\n${errors}`.trim());
  return PANIC;
}
