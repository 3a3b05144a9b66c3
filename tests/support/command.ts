import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ProcessRecords, type ProcessRecord } from '@sublet/infra/stack/process-records';
import type { Stack } from '@sublet/infra/stack/stack';
import { neutralEnv } from '@sublet/infra/stack/temporary';
import { onTestFinished } from 'vitest';
import { COMMAND } from './command-path.ts';

/** Inside a folder that only this user can enter, and with a space in its name. */
export async function newDataDir(): Promise<string> {
  const parent = await mkdtemp(join(tmpdir(), 'sublet-command-'));
  onTestFinished(() => rm(parent, { recursive: true, force: true }));
  return join(parent, 'my data');
}

/** Runs the real `sublet` command. It is stopped when the test ends, if not before. */
export function sublet(
  args: string[],
  env: Record<string, string> = {},
  { command = COMMAND, cwd = process.cwd() } = {},
) {
  const child = spawn(process.execPath, [command, ...args], {
    cwd,
    env: { ...neutralEnv(), ...env },
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => (output += text));
  }
  const ended = once(child, 'close').then(() => ({ code: child.exitCode, output }));

  function stop(signal: NodeJS.Signals = 'SIGTERM') {
    child.kill(signal);
    return ended;
  }
  onTestFinished(async () => {
    await stop();
  });

  async function printed(text: string): Promise<void> {
    const failed = ended.then(() => new Error(`It ended without printing "${text}":\n${output}`));
    while (!output.includes(text)) {
      const outcome = await Promise.race([once(child.stdout, 'data'), failed]);
      if (outcome instanceof Error) throw outcome;
    }
  }
  return { ended, stop, printed, output: () => output };
}

export function launch(dataDir: string, args: string[] = [], env: Record<string, string> = {}) {
  return sublet(['start', '--no-build', '--data-dir', dataDir, ...args], env);
}

export async function start(...args: Parameters<typeof launch>) {
  const command = launch(...args);
  await command.printed('Sublet is ready');
  const text = await readFile(join(args[0], 'access.json'), 'utf8');
  return { ...command, access: JSON.parse(text) as Stack['access'] };
}

export function processesOf(dataDir: string): ProcessRecord[] {
  return new ProcessRecords(dataDir).running();
}
