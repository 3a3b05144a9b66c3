// Sublet's own programs run compiled, which starts them four times faster than tsx does.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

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
