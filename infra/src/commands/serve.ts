import { pkiFiles } from '@sublet/api/pki/files';
import { readConfig } from '@sublet/api/platform/config';
import type { Command } from 'commander';
import { requireKeys } from '../production/keys.ts';
import { parsePath } from './options.ts';

export function registerServe(program: Command): void {
  program
    .command('serve')
    .description('run one API process, on the database and the broker that the environment names')
    .option('--roles <list>', 'any of http, ingest and jobs (default: SUBLET_ROLES, or all)')
    .action(serve);
}

async function serve({ roles }: { roles?: string }): Promise<void> {
  const { env } = process;
  if (roles) env.SUBLET_ROLES = roles;
  env.NODE_ENV ??= 'production';
  env.SUBLET_PKI_DIR = parsePath(readConfig(env).pkiDir);

  const { caCert, caKey, secretsKey } = pkiFiles(env.SUBLET_PKI_DIR);
  requireKeys([caCert, caKey, secretsKey]);
  await import('@sublet/api/main');
}
