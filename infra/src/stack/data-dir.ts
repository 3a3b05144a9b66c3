import { randomInt } from 'node:crypto';
import { accessSync, constants, existsSync, mkdirSync } from 'node:fs';
import { copyFile, mkdir, readdir, rm, stat, symlink, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ProgramName, Programs } from '../programs/programs.ts';
import { errorMessage, StackError } from '../system/errors.ts';
import { sendSignal } from '../system/processes.ts';
import { isRunning, ProcessRecords, type ProcessRecord } from './process-records.ts';
import { STOP_TIMEOUT_MS } from './service.ts';
import { stateFile } from './state.ts';

const OWNER = 'sublet';
// About two seconds in all, which outlasts an owner that is already stopping.
const CLAIM_ATTEMPTS = 20;
const MAX_LOG_BYTES = 50 * 2 ** 20;
const TOOLS: ProgramName[] = ['mosquitto_pub', 'mosquitto_sub', 'psql', 'pg_dump', 'pg_restore'];

/** The other Sublet command that is using the folder, if there is one. */
export function currentOwner(dataDir: string): ProcessRecord | undefined {
  const running = new ProcessRecords(dataDir).running();
  return running.find(({ name, pid }) => name === OWNER && pid !== process.pid);
}

/** Takes the folder for this process, and ends whatever a killed one left running in it. */
export async function claimDataDir(dataDir: string, report: (line: string) => void) {
  prepare(dataDir);
  const records = new ProcessRecords(dataDir);
  const release = () => records.remove(OWNER, process.pid);

  // Claim first and look second: of two simultaneous starts, at least one sees the other.
  for (let attempt = 1; ; attempt++) {
    records.add(OWNER, process.pid, 'SIGTERM');
    const rival = currentOwner(dataDir);
    if (!rival) break;
    release();
    if (attempt === CLAIM_ATTEMPTS) {
      throw new StackError(
        `Sublet is already running on ${dataDir} (process ${rival.pid}). ` +
          'Stop it first, or give this one another --data-dir.',
      );
    }
    await sleep(randomInt(20, 200));
  }

  const orphans = records.running().filter(({ name }) => name !== OWNER);
  if (orphans.length > 0) report('Stopping what the last run left behind');
  await Promise.all(orphans.map(endOrphan));
  return { stop: release };
}

function prepare(dataDir: string): void {
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    accessSync(dataDir, constants.W_OK);
  } catch (error) {
    throw new StackError(`Cannot use ${dataDir} as the data folder: ${errorMessage(error)}`);
  }
  const clash = ['postgres', 'broker', 'bin'].find((name) => existsSync(join(dataDir, name)));
  if (clash && !existsSync(stateFile(dataDir))) {
    throw new StackError(
      `${dataDir} has a "${clash}" but no stack.json, so it is not a Sublet data folder. ` +
        'Choose a new or empty one.',
    );
  }
}

async function endOrphan(orphan: ProcessRecord): Promise<void> {
  const deadline = Date.now() + STOP_TIMEOUT_MS;
  sendSignal(orphan.pid, orphan.stopSignal);
  while (isRunning(orphan)) {
    if (Date.now() > deadline) sendSignal(orphan.pid, 'SIGKILL');
    await sleep(50);
  }
}

/** Links the client programs into `bin/`, since they may be installed nowhere else. */
export async function linkTools(dataDir: string, programs: Programs): Promise<void> {
  const dir = join(dataDir, 'bin');
  await mkdir(dir, { recursive: true });
  for (const name of TOOLS) {
    await rm(join(dir, name), { force: true });
    try {
      await symlink(programs(name), join(dir, name));
    } catch {
      // A convenience: the stack runs without its clients, and on file systems without links.
    }
  }
}

/** Moves the content of each overgrown log to `NAME.1`. The children keep their files open. */
export async function trimLogs(dataDir: string): Promise<void> {
  const dir = join(dataDir, 'logs');
  for (const name of await readdir(dir)) {
    const path = join(dir, name);
    if (!name.endsWith('.log') || (await stat(path)).size < MAX_LOG_BYTES) continue;
    await copyFile(path, `${path}.1`);
    await truncate(path);
  }
}
