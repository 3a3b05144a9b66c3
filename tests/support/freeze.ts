import { execFileSync } from 'node:child_process';
import { sendSignal } from '@sublet/infra/system/processes';

/** Suspends a server that the test started, with its children. Gives the function that resumes them. */
export function freeze(pid: number): () => void {
  // The parent first, so that it starts no more children.
  sendSignal(pid, 'SIGSTOP');
  const children = execFileSync('pgrep', ['-P', String(pid)], { encoding: 'utf8' });
  const pids = [...children.trim().split('\n').map(Number), pid];
  for (const one of pids) sendSignal(one, 'SIGSTOP');
  return () => {
    for (const one of pids.splice(0)) sendSignal(one, 'SIGCONT');
  };
}
