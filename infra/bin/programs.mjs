// Sublet's own programs run compiled, which starts them four times faster than tsx does.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

/** @typedef {keyof typeof PROGRAMS} Program */
/** @typedef {{ entry: string, outputs: string[], sources: Record<string, string> }} BuildRecord */

export const PROGRAMS = {
  cli: 'infra/src/cli.ts',
  api: 'api/src/main.ts',
  demo: 'infra/src/demo/main.ts',
};

export const root = fileURLToPath(new URL('../..', import.meta.url));

/** False for an installed package: npm never packs the lock file. */
export const isCheckout = existsSync(join(root, 'package-lock.json'));

/** Where a package holds its programs, compiled when it was packed. */
export const PACKAGED_DIR = join(root, 'infra/dist');

/**
 * Differs once the file has been written, replaced or removed.
 * @param {string} source relative to the repository
 */
export function versionOf(source) {
  const stats = statSync(join(root, source), { throwIfNoEntry: false });
  return stats ? `${stats.ctimeMs}/${stats.size}` : '';
}

/** @param {string} dir */
export function readRecord(dir) {
  const path = join(dir, 'record.json');
  if (!existsSync(path)) return undefined;
  /** @type {unknown} */
  const record = JSON.parse(readFileSync(path, 'utf8'));
  return /** @type {BuildRecord} */ (record);
}

/** @param {Program} program */
async function compiledEntry(program) {
  const dir = join(isCheckout ? join(root, '.cache/compiled') : PACKAGED_DIR, program);
  const record = readRecord(dir);
  if (record && (!isCheckout || isCurrent(record))) return join(dir, record.entry);
  if (!isCheckout) {
    throw new Error('This copy of Sublet was packed without its scripts. Install it with them.');
  }
  const { compile } = await import('./compile.mjs');
  return join(dir, (await compile(program, dir)).entry);
}

/** @param {BuildRecord} record */
function isCurrent({ sources }) {
  return Object.entries(sources).every(([source, version]) => versionOf(source) === version);
}

/**
 * Runs the program in this process. In a checkout it is first compiled, if its sources changed.
 * @param {Program} program
 */
export async function runProgram(program) {
  const entry = await compiledEntry(program);
  process.setSourceMapsEnabled(true);
  await import(pathToFileURL(entry).href);
}
