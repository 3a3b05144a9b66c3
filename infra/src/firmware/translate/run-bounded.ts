import { basename } from 'node:path';
import { StackError } from '../../system/errors.ts';
import { run } from '../../system/run.ts';

const LONGEST_MINUTES = 10;

/** A tool's time grows faster than the size of a function, so one module could hold a build up. */
export async function runBounded(command: string, args: string[], cwd?: string): Promise<void> {
  const signal = AbortSignal.timeout(LONGEST_MINUTES * 60_000);
  try {
    await run(command, args, { cwd, signal });
  } catch (error) {
    if (!signal.aborted) throw error;
    throw new StackError(
      `${basename(command)} took over ${LONGEST_MINUTES} minutes. Split up the largest functions.`,
    );
  }
}
