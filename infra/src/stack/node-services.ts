import { spawn, type SpawnOptions } from 'node:child_process';
import { join } from 'node:path';
import { repositoryRoot } from '../system/host.ts';
import type { Plan } from './plan.ts';
import { Service } from './service.ts';

function spawnProgram(program: 'api' | 'demo', args: string[], options: SpawnOptions) {
  const nodeArgs = [join(repositoryRoot, 'infra/bin/child.mjs'), program, ...args];
  return spawn(process.execPath, nodeArgs, { ...options, cwd: repositoryRoot });
}

export function apiService(
  dataDir: string,
  plan: Pick<Plan, 'env' | 'localUrl'>,
  inherited: NodeJS.ProcessEnv,
): Service {
  const env = { NODE_ENV: 'production', ...inherited, ...plan.env };
  return new Service({
    name: 'API',
    dataDir,
    spawn: (base) => spawnProgram('api', [], { ...base, env }),
    isReady: () =>
      fetch(`${plan.localUrl}/readyz`, { method: 'HEAD', signal: AbortSignal.timeout(2000) }).then(
        (response) => response.ok,
        () => false,
      ),
  });
}

/** The demo prints its own progress and sign-ins. Only its errors go to a log. */
export async function startDemo(dataDir: string, report: (line: string) => void): Promise<Service> {
  const demo = new Service({
    name: 'demo',
    dataDir,
    spawn: (base, log) =>
      spawnProgram('demo', [dataDir], {
        ...base,
        stdio: ['ignore', 'inherit', log],
      }),
    isReady: () => Promise.resolve(true),
  });
  await demo.start();
  demo.keepAlive(report);
  return demo;
}
