import { spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { basename } from 'node:path';
import { StackError } from './errors.ts';
import { sendSignal } from './processes.ts';

export function lastLines(text: string, count = 15): string {
  return text.trimEnd().split('\n').slice(-count).join('\n');
}

/** Runs a program to its end and returns its standard output. A failure quotes what it said. */
export async function run(
  command: string,
  args: string[],
  { signal, ...options }: SpawnOptions = {},
): Promise<string> {
  signal?.throwIfAborted();
  // What can be cancelled gets a process group of its own, so that its children end with it.
  const detached = signal !== undefined;
  const child = spawn(command, args, { stdio: ['ignore', 'pipe', 'pipe'], detached, ...options });
  const cancel = () => child.pid && sendSignal(-child.pid, 'SIGTERM');
  signal?.addEventListener('abort', cancel);

  let output = '';
  let transcript = '';
  child.stdout?.setEncoding('utf8').on('data', (text: string) => {
    output += text;
    transcript += text;
  });
  child.stderr?.setEncoding('utf8').on('data', (text: string) => (transcript += text));

  await once(child, 'close').finally(() => signal?.removeEventListener('abort', cancel));
  signal?.throwIfAborted();
  if (child.exitCode !== 0) {
    throw new StackError(`${basename(command)} failed:\n${lastLines(transcript)}`);
  }
  return output;
}
