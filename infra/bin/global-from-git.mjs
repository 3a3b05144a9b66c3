// To install from git, npm clones, runs a second npm in the clone, and packs the result. Under
// --global the second one inherits that flag. It then replaces the package's folder, libraries and
// all, by a link to the clone, which is about to be deleted. These two steps mend that.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { root } from './programs.mjs';

const { npm_config_global_prefix: prefix = '', _PACOTE_NO_PREPARE_: cloneOf } = process.env;
const folder = join(prefix, 'lib/node_modules/sublet');
const note = join(root, '.cache/replaced-global-link');

/** Within the second npm. Gives whether there was such a link. */
export function replaceLinkToClone() {
  if (!cloneOf || !existsSync(folder) || realpathSync(folder) !== realpathSync(root)) return false;
  rmSync(folder);
  mkdirSync(folder);
  mkdirSync(dirname(note), { recursive: true });
  writeFileSync(note, '');
  return true;
}

/** Within the first npm, which then unpacks the package beside them. */
export function reinstallLostLibraries() {
  if (!existsSync(note)) return;
  /** @type {unknown} */
  const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const { dependencies } = /** @type {{ dependencies: unknown }} */ (manifest);

  rmSync(join(folder, 'node_modules'), { recursive: true, force: true, maxRetries: 3 });
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ dependencies }));
  const flags = ['--prefix', folder, '--no-package-lock', '--no-audit', '--loglevel=error'];
  const { status } = spawnSync('npm', ['install', ...flags], { stdio: ['ignore', 2, 2] });
  if (status !== 0) throw new Error('npm could not install the dependencies.');
}
