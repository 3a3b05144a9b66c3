import { execFile } from 'node:child_process';
import { basename, delimiter, dirname } from 'node:path';
import type { Progress } from '../programs/unpack.ts';
import { StackError } from '../system/errors.ts';

const LONGEST_COMPILE_MS = 5 * 60_000;
const SHOWN_LINES = 60;

/** The first errors are the causes. asc ends with a trace of its own code, which helps nobody. */
function plainly(transcript: string): string {
  const lines = transcript.split('\n').filter((line) => !/^ {4}at .*:\d+:\d+\)?$/.test(line));
  const shown = lines.slice(0, SHOWN_LINES).join('\n').trim();
  return lines.length > SHOWN_LINES ? `${shown}\n...` : shown;
}

/** clang runs any wasm-opt that it finds, and npm puts one on PATH. */
function environment(): NodeJS.ProcessEnv {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const PATH = folders.filter((folder) => !folder.endsWith('node_modules/.bin')).join(delimiter);
  return { ...process.env, PATH };
}

/**
 * Runs in the source's folder, so that neither messages nor the module hold the rest of its path.
 * Warnings go to `report`.
 */
export async function runCompiler(
  command: string,
  args: string[],
  { sourceFile, signal, report }: Progress & { sourceFile: string },
): Promise<void> {
  const options = {
    cwd: dirname(sourceFile),
    env: environment(),
    signal,
    timeout: LONGEST_COMPILE_MS,
  };
  const { error, said } = await new Promise<{ error: Error | null; said: string }>((resolve) => {
    execFile(command, args, options, (error, stdout, stderr) => {
      resolve({ error, said: plainly(stderr + stdout) });
    });
  });
  signal?.throwIfAborted();
  if (error) {
    throw new StackError(`${basename(sourceFile)} does not compile.\n\n${said || error.message}`);
  }
  if (said) report?.(said);
}
