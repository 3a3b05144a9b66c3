// This folder runs before anything is installed: it is plain JavaScript, and loads libraries late.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { withCheckoutLock } from './checkout-lock.mjs';
import { isCheckout, root } from './programs.mjs';

/** @typedef {Record<string, { version?: string, optional?: boolean } | undefined>} Packages */

const OLDEST_NODE = '20.20';

// npm writes this last, so an interrupted install has none.
const installRecord = join(root, 'node_modules/.package-lock.json');

/** Checks Node's version and, in a checkout, installs the dependencies if need be. */
export async function setUp() {
  const { node } = process.versions;
  if (node.localeCompare(OLDEST_NODE, 'en', { numeric: true }) < 0) {
    fail(`Sublet needs Node.js ${OLDEST_NODE} or later, and this is ${node}.`);
  }
  if (isCheckout && !isInstalled()) await withCheckoutLock('install', install);
}

/**
 * Runs a TypeScript file in this process.
 * @param {string} entry relative to the repository
 */
export async function runTypeScript(entry) {
  const path = resolve(root, entry);
  process.argv[1] = path;
  const { register } = await import('tsx/esm/api');
  register();
  await import(pathToFileURL(path).href);
}

function isInstalled() {
  if (!existsSync(installRecord)) return false;
  const installed = readPackages(installRecord);

  return Object.entries(readPackages(join(root, 'package-lock.json'))).every(([path, wanted]) => {
    if (!path.includes('node_modules/')) return true;
    const found = installed[path];
    // Optional packages are builds for other platforms.
    return found ? found.version === wanted?.version : wanted?.optional;
  });
}

function install() {
  if (isInstalled()) return;
  console.error('Installing dependencies');
  // `ci` empties node_modules first, under any stack that is running from it. So update in place.
  const command = existsSync(installRecord) ? ['install', '--no-save'] : ['ci'];
  const flags = ['--include=dev', '--no-audit', '--loglevel=error'];
  // To standard error, so that a command's own output stays fit for a pipe.
  const { status } = spawnSync('npm', [...command, ...flags], {
    cwd: root,
    stdio: ['ignore', 2, 2],
  });
  if (status !== 0) fail('npm could not install the dependencies. Its reason is above.');
}

/** @param {string} lockFile */
function readPackages(lockFile) {
  /** @type {unknown} */
  const lock = JSON.parse(readFileSync(lockFile, 'utf8'));
  return /** @type {{ packages: Packages }} */ (lock).packages;
}

/** @param {string} message */
function fail(message) {
  console.error(message);
  process.exit(1);
}
