import { mkdir, readdir, rm, rmdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { errorCode, errorMessage, StackError } from '../system/errors.ts';

/** A new volume has this. */
const FILE_SYSTEM_OWN = 'lost+found';

async function namesIn(dir: string): Promise<string[]> {
  try {
    return (await readdir(dir)).filter((name) => name !== FILE_SYSTEM_OWN);
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return [];
    throw new StackError(`Cannot restore into ${dir}: ${errorMessage(error)}`);
  }
}

export async function requireEmptyFolder(dir: string, apartFrom?: string): Promise<void> {
  const [name] = (await namesIn(dir)).filter((found) => found !== apartFrom);
  if (name === undefined) return;
  throw new StackError(`${dir} is not empty: it has "${name}". Restore into a new folder.`);
}

/** For a folder that is empty or missing. Returns what makes it so again. */
export async function prepareFolder(dir: string): Promise<() => Promise<void>> {
  const firstMade = await mkdir(dir, { recursive: true, mode: 0o700 }).catch((error: unknown) => {
    throw new StackError(`Cannot restore into ${dir}: ${errorMessage(error)}`);
  });

  return async () => {
    for (const name of await namesIn(dir)) await rm(join(dir, name), { recursive: true });
    for (let made = dir; firstMade && made.startsWith(firstMade); made = dirname(made)) {
      // A parent that something else has begun to use is left to it.
      await rmdir(made).catch(() => undefined);
    }
  };
}
