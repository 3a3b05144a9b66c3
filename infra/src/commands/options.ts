import { isIP } from 'node:net';
import { join, resolve } from 'node:path';
import { InvalidArgumentError, Option } from 'commander';
import { z } from 'zod';
import { repositoryRoot } from '../system/host.ts';

export function dataDirOption(): Option {
  return new Option('--data-dir <dir>', 'the folder that holds everything Sublet keeps')
    .env('SUBLET_DATA_DIR')
    .default(join(repositoryRoot, '.data'), '.data')
    .argParser(parsePath);
}

/** npm runs scripts from the repository's root, but a path means what it did where it was typed. */
function parsePath(path: string): string {
  if (path === '') throw new InvalidArgumentError('It must name a folder.');
  return resolve(process.env.INIT_CWD ?? '.', path);
}

export function parsePort(text: string): number {
  const port = Number(text);
  if (/^\d+$/.test(text) && port >= 1 && port <= 65_535) return port;
  throw new InvalidArgumentError('It must be a port number from 1 to 65535.');
}

export function parseHost(text: string): string {
  if (isIP(text) || z.hostname().safeParse(text).success) return text.toLowerCase();
  throw new InvalidArgumentError(
    'It must be a host name or an IP address, with no scheme or port.',
  );
}
