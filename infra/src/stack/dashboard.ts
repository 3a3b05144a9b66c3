import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { withCheckoutLock } from '../../bin/checkout-lock.mjs';
import { isCheckout } from '../../bin/programs.mjs';
import type { Progress } from '../programs/unpack.ts';
import { errorMessage, StackError } from '../system/errors.ts';
import { repositoryRoot } from '../system/host.ts';
import { run } from '../system/run.ts';

const SOURCES = ['web', 'schemas/src', 'package-lock.json'];
const NOT_SOURCES = /^(dist|node_modules|generated\.ts|\..*)$/;

const stampFile = join(repositoryRoot, 'web/dist/.sources');

export async function buildDashboardIfStale({ report, signal }: Progress): Promise<void> {
  if (!isCheckout || isCurrent()) return;
  report?.('Building the dashboard');
  await withCheckoutLock('build', () => (isCurrent() ? undefined : buildDashboard(signal)), signal);
}

/** `npm run build`, and a note of the sources that it saw. */
export async function buildDashboard(signal?: AbortSignal): Promise<void> {
  const sources = fingerprint();
  const env = { ...process.env, NODE_ENV: 'production' };
  try {
    await run('npm', ['run', 'build'], { cwd: repositoryRoot, env, signal });
  } catch (error) {
    throw new StackError(`The dashboard could not be built. ${errorMessage(error)}`);
  }
  writeFileSync(stampFile, sources);
}

function isCurrent(): boolean {
  return existsSync(stampFile) && readFileSync(stampFile, 'utf8') === fingerprint();
}

function fingerprint(): string {
  const hash = createHash('sha256');
  for (const file of SOURCES.flatMap(filesUnder)) {
    hash.update(`${file}\0`).update(readFileSync(join(repositoryRoot, file)));
  }
  return hash.digest('hex');
}

function filesUnder(path: string): string[] {
  const absolute = join(repositoryRoot, path);
  if (!statSync(absolute).isDirectory()) return [path];
  const names = readdirSync(absolute).filter((name) => !NOT_SOURCES.test(name));
  return names.sort().flatMap((name) => filesUnder(join(path, name)));
}
