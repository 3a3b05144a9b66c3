import { generateKeyPairSync } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { writeAtomically } from '@sublet/api/pki/files';
import { publicPoint } from '@sublet/api/releases/rules/keys';
import { signImage } from '@sublet/api/releases/rules/release-file';
import { trustKey, uploadRelease } from '../release/remote.ts';
import type { ApiClient } from '../system/api-client.ts';

const KEY_NAME = 'Demo key (demo)';

/** Gives the private key in PEM. Unlike a real one it lies beside the server, to need no person. */
export async function openDemoKey(file: string): Promise<string> {
  if (!existsSync(file)) {
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    await writeAtomically(file, privateKey.export({ type: 'pkcs8', format: 'pem' }));
  }
  return readFile(file, 'utf8');
}

/** Safe to repeat: the same key and the same image add nothing. */
export async function publish(api: ApiClient, key: string, image: Uint8Array, notes: string) {
  await trustKey(api, KEY_NAME, publicPoint(key));
  return uploadRelease(api, signImage(image, key), { notes: `${notes} (demo)` });
}
