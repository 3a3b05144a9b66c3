import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort } from '../system/ports.ts';
import { startStack, type Stack } from './stack.ts';

/** The environment without Sublet's settings, so that a test never reaches somebody's real data. */
export function neutralEnv(): NodeJS.ProcessEnv {
  const isSetting = /^((DATABASE|MQTT)_URL(_FILE)?$|SUBLET_(?!CACHE_DIR$|PROGRAMS$))/;
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !isSetting.test(name)));
}

/**
 * An empty stack for a test or a benchmark, in a folder that `stop` removes. The API is a child
 * process: `api.pid` is its id, and `api.stop()`, `api.kill()` and `api.start()` control it.
 */
export async function startTemporaryStack({
  env = {},
  build = false,
}: { env?: Record<string, string>; build?: boolean } = {}): Promise<Stack> {
  const dataDir = await mkdtemp(join(tmpdir(), 'sublet-stack-'));
  const removeFolder = () => rm(dataDir, { recursive: true, force: true });
  try {
    const stack = await startStack({
      dataDir,
      port: await freePort(),
      env: { ...neutralEnv(), ...env },
      empty: true,
      build,
      report: () => undefined,
    });
    return { ...stack, stop: () => stack.stop().then(removeFolder) };
  } catch (error) {
    await removeFolder();
    throw error;
  }
}
