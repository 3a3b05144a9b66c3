import { existsSync } from 'node:fs';
import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { syncFolder, writeAtomically } from '@sublet/api/pki/files';
import { errorMessage, StackError } from '../system/errors.ts';
import { KEY_FILE_NAME, MAX_KEY_FILES } from './manifest.ts';

/** The largest is the revocation list, at about 50 bytes for each revoked certificate. */
export const MAX_KEY_BYTES = 64 * 2 ** 20;

/** What cannot be made again. */
export const ESSENTIAL_KEYS = ['ca.crt', 'ca.key', 'secrets.key'];

/** The content of each file, by its name. */
export type Keys = Map<string, Buffer>;

/** Follows links, and passes over hidden names: that is how Kubernetes mounts a secret. */
export async function readKeys(dir: string): Promise<Keys> {
  const missing = ESSENTIAL_KEYS.find((name) => !existsSync(join(dir, name)));
  if (missing) {
    throw new StackError(
      `Cannot find ${join(dir, missing)}, and a backup without it is of little use. ` +
        "Give --data-dir, or set SUBLET_PKI_DIR to the keys' folder.",
    );
  }

  const keys: Keys = new Map();
  let totalBytes = 0;
  for (const name of (await readdir(dir)).sort()) {
    if (!KEY_FILE_NAME.test(name) || name.endsWith('.tmp')) continue;
    const path = join(dir, name);
    try {
      const stats = await stat(path);
      if (!stats.isFile()) continue;
      totalBytes += stats.size;
      if (totalBytes > MAX_KEY_BYTES || keys.size === MAX_KEY_FILES) {
        throw new Error(`the folder has over ${MAX_KEY_FILES} files or ${MAX_KEY_BYTES} bytes`);
      }
      keys.set(name, await readFile(path));
    } catch (error) {
      throw new StackError(`Cannot back up ${path}: ${errorMessage(error)}`);
    }
  }
  return keys;
}

export async function holdsSameKeys(dir: string, keys: Keys): Promise<boolean> {
  for (const name of ESSENTIAL_KEYS) {
    const found = await readFile(join(dir, name)).catch(() => undefined);
    if (!found || !keys.get(name)?.equals(found)) return false;
  }
  return true;
}

export async function writeKeys(dir: string, keys: Keys): Promise<void> {
  for (const [name, content] of keys) {
    const isPublic = name.endsWith('.crt') || name === 'crl.pem';
    await writeAtomically(join(dir, name), content, isPublic ? 0o644 : 0o600);
  }
  await syncFolder(dir);
}
