import { copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import { errorMessage, StackError } from '../system/errors.ts';
import { findOnPath } from '../system/host.ts';
import { run } from '../system/run.ts';
import { osRelease, PrivateApt } from './apt.ts';
import { cached } from './cache.ts';

type Report = (line: string) => void;
/** Puts the program, a single file, in `scratch` and gives its path there. */
type Source = (scratch: string) => Promise<string>;

/** The first that reads an `env_file` which is not required. */
const OLDEST_COMPOSE = '2.24';
const HELM_MODULE = 'helm.sh/helm/v3/cmd/helm@v3.19.0';

function fromCondaForge(packageName: string, program: string): Source | undefined {
  const conda = ['micromamba', 'mamba', 'conda'].map((name) => findOnPath(name)).find(Boolean);
  if (!conda) return undefined;
  return async (scratch) => {
    const prefix = join(scratch, 'environment');
    const channel = ['--override-channels', '-c', 'conda-forge'];
    await run(conda, ['create', '--yes', '--quiet', '--prefix', prefix, ...channel, packageName]);
    return join(prefix, 'bin', program);
  };
}

function composeFromDebian(): Source | undefined {
  if (osRelease().id !== 'debian') return undefined;
  return async (scratch) => {
    const root = join(scratch, 'root');
    const apt = await PrivateApt.forSuite(scratch, 'trixie');
    await apt.unpack(['docker-compose'], root, /./);
    return join(root, 'usr/libexec/docker/cli-plugins/docker-compose');
  };
}

function helmFromGo(): Source | undefined {
  const go = findOnPath('go');
  if (!go) return undefined;
  return async (scratch) => {
    await run(go, ['install', HELM_MODULE], { env: { ...process.env, GOBIN: scratch } });
    return join(scratch, 'helm');
  };
}

async function fetchTool(program: string, sources: (Source | undefined)[], report: Report) {
  const dir = await cached(`${program}-1-${process.arch}`, async ({ draft, scratch }) => {
    report(`Downloading ${program} (first time only)`);
    for (const source of sources) {
      if (!source) continue;
      try {
        await copyFile(await source(scratch), join(draft, program));
        return;
      } catch (error) {
        report(errorMessage(error));
      }
    }
    throw new StackError(`Could not fetch ${program}. Put it on PATH, or install micromamba.`);
  });
  return join(dir, program);
}

async function isRecentCompose([program = '', ...args]: string[]): Promise<boolean> {
  const said = await run(program, [...args, 'version', '--short']).catch(() => '0');
  return said.replace(/^v/, '').localeCompare(OLDEST_COMPOSE, 'en', { numeric: true }) >= 0;
}

/** The command that runs Compose, with its first arguments. No engine is needed. */
export async function findCompose(report: Report): Promise<string[]> {
  for (const command of [['docker', 'compose'], ['docker-compose']]) {
    if (await isRecentCompose(command)) return command;
  }
  const sources = [fromCondaForge('docker-compose', 'docker-compose'), composeFromDebian()];
  return [await fetchTool('docker-compose', sources, report)];
}

export async function findHelm(report: Report): Promise<string> {
  const sources = [fromCondaForge('kubernetes-helm', 'helm'), helmFromGo()];
  return findOnPath('helm') ?? (await fetchTool('helm', sources, report));
}
