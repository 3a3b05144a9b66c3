import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { errorCode } from './errors.ts';

export interface LiveProcess {
  name: string;
  /** Differs between two processes that had the same id. */
  birth: string;
}

/** Undefined when there is no such process, or it has ended and only waits to be reaped. */
export function inspectProcess(pid: number): LiveProcess | undefined {
  return process.platform === 'linux' ? inspectThroughProc(pid) : inspectThroughPs(pid);
}

function inspectThroughProc(pid: number): LiveProcess | undefined {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  } catch {
    return undefined;
  }
  const nameEnd = stat.lastIndexOf(')');
  const fields = stat.slice(nameEnd + 2).split(' ');
  const [state, startTicks] = [fields[0], fields[19]];
  if (state === 'Z' || startTicks === undefined) return undefined;

  const bootId = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
  return { name: stat.slice(stat.indexOf('(') + 1, nameEnd), birth: `${bootId}/${startTicks}` };
}

function inspectThroughPs(pid: number): LiveProcess | undefined {
  const column = (name: string) =>
    spawnSync('ps', ['-o', `${name}=`, '-p', String(pid)], { encoding: 'utf8' }).stdout.trim();
  const state = column('state');
  if (state === '' || state.startsWith('Z')) return undefined;
  return { name: basename(column('comm')), birth: column('lstart') };
}

/** Like `process.kill`, but a process that has just ended is not an error. */
export function sendSignal(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch (error) {
    if (errorCode(error) !== 'ESRCH') throw error;
  }
}
