import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { findCompose } from '@sublet/infra/programs/deployment-tools';
import { neutralEnv } from '@sublet/infra/stack/temporary';
import { repositoryRoot } from '@sublet/infra/system/host';
import { run } from '@sublet/infra/system/run';

export interface ComposeService {
  command?: string[];
  environment?: Record<string, string>;
  healthcheck?: { test: string[] };
  deploy?: { replicas: number };
  secrets?: { source: string; target: string }[];
  volumes?: { type: string; source: string; target: string }[];
}

export interface ComposeProject {
  services: Record<string, ComposeService>;
  secrets: Record<string, { file: string }>;
}

/** What Compose itself makes of one of the files in infra/, with `settings` as its `.env` in `dir`. */
export async function renderCompose(file: string, dir: string, settings: Record<string, string>) {
  const lines = Object.entries(settings).map(([name, value]) => `${name}='${value}'\n`);
  await writeFile(join(dir, '.env'), lines.join(''));

  const [program = '', ...compose] = await findCompose(console.log);
  const project = ['--file', join(repositoryRoot, 'infra', file), '--project-directory', dir];
  const config = ['--profile', 'setup', 'config', '--format', 'json'];
  const json = await run(program, [...compose, ...project, ...config], { env: neutralEnv() });
  return JSON.parse(json) as ComposeProject;
}
