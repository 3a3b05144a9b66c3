// npm's `prepare`, the one script that runs both for `npm pack` and for an install from git.
import { rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { reinstallLostLibraries, replaceLinkToClone } from './global-from-git.mjs';
import { runTypeScript, setUp } from './launch.mjs';
import { PACKAGED_DIR, root } from './programs.mjs';

const { npm_command: command = '', npm_config_local_prefix: project = root } = process.env;
// It also runs when a checkout installs its own dependencies, which needs none of this.
const isPacking = ['pack', 'publish'].includes(command) || resolve(project) !== resolve(root);

if (!replaceLinkToClone() && isPacking) {
  // These describe where the package is going, and would mislead the npm commands below.
  delete process.env.npm_config_global;
  delete process.env.npm_config_location;
  delete process.env.npm_config_prefix;

  await setUp();
  const { compile } = await import('./compile.mjs');
  rmSync(PACKAGED_DIR, { recursive: true, force: true });
  for (const program of /** @type {const} */ (['cli', 'api', 'demo'])) {
    await compile(program, join(PACKAGED_DIR, program));
  }
  await runTypeScript('infra/src/build-dashboard.ts');
  reinstallLostLibraries();
}
