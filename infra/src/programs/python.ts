import { join } from 'node:path';
import { errorMessage, StackError } from '../system/errors.ts';
import { findOnPath } from '../system/host.ts';
import { run } from '../system/run.ts';
import { cached } from './cache.ts';

/** The interpreter of a cached virtual environment that holds this package. */
export async function pythonWith(
  name: string,
  version: string,
  say: (line: string) => void,
): Promise<string> {
  const python = findOnPath('python3');
  if (!python) throw new StackError(`${name} needs Python 3. Install it, and run this again.`);
  const interpreter = await run(python, ['-c', 'import sys; print(sys.implementation.cache_tag)']);

  const dir = await cached(`${name}-${version}-${interpreter.trim()}`, async ({ draft }) => {
    say(`Installing ${name} ${version} into the cache (first time only)`);
    await run(python, ['-m', 'venv', draft]).catch((error: unknown) => {
      throw new StackError(
        `${errorMessage(error)}\nInstall python3-venv, or run this after ESP-IDF's export.sh.`,
      );
    });
    const install = ['-m', 'pip', 'install', '--quiet', `${name}==${version}`];
    await run(join(draft, 'bin/python'), install);
  });
  return join(dir, 'bin/python');
}
