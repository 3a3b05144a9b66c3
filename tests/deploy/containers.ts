// Runs the services of a rendered Compose file as plain processes, with only their paths, hosts and
// ports changed. Each sees no more of the keys than its container would.
import { copyFile, mkdir, mkdtemp } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { freePort, LOOPBACK } from '@sublet/infra/system/ports';
import { run } from '@sublet/infra/system/run';
import { sublet } from '../support/command.ts';
import type { ComposeProject, ComposeService } from './compose.ts';

export interface Host {
  project: ComposeProject;
  dir: string;
  /** The port here for each port that one container serves to the others. */
  ports: Record<string, number>;
}

/** The folder here for each folder that the container mounts. */
async function mountsOf({ project, dir }: Host, service: ComposeService) {
  const root = await mkdtemp(join(dir, 'container-'));
  const mounts = new Map<string, string>();
  for (const { type, source, target } of service.volumes ?? []) {
    mounts.set(target, type === 'bind' ? source : join(dir, `volume-${source}`));
  }
  for (const { source, target } of service.secrets ?? []) {
    const folder = join(root, dirname(target));
    await mkdir(folder, { recursive: true });
    await copyFile(project.secrets[source]?.file ?? source, join(folder, basename(target)));
    mounts.set(dirname(target), folder);
  }
  return mounts;
}

function translate(text: string, mounts: Map<string, string>, ports: Host['ports']): string {
  for (const [target, source] of mounts) {
    if (text.startsWith(target)) return source + text.slice(target.length);
  }
  return text
    .replace(/(?<=[@/,])(broker|database)(?=:|$)|^0\.0\.0\.0$/g, LOOPBACK)
    .replace(/(?<=^|:)\d+(?=\/|$)/g, (port) => String(ports[port] ?? port));
}

/** One container of the service. `command` replaces its own, as in `docker compose run`. */
export async function startContainer(host: Host, name: string, command?: string[]) {
  const service = host.project.services[name];
  if (!service) throw new Error(`There is no service ${name}`);
  const mounts = await mountsOf(host, service);
  const httpPort = await freePort();
  const here = (text: string) => translate(text, mounts, { ...host.ports, 8080: httpPort });

  const settings = Object.entries(service.environment ?? {});
  const env = Object.fromEntries(settings.map(([setting, value]) => [setting, here(value)]));
  const [, , ...checkArgs] = service.healthcheck?.test ?? [];
  return {
    ...sublet((command ?? service.command ?? []).map(here), env),
    url: () => `http://${LOOPBACK}:${httpPort}`,
    isHealthy: () =>
      run(process.execPath, checkArgs, { env }).then(
        () => true,
        () => false,
      ),
  };
}

export function startReplicas(host: Host, name: string) {
  const length = host.project.services[name]?.deploy?.replicas ?? 1;
  return Promise.all(Array.from({ length }, () => startContainer(host, name)));
}
