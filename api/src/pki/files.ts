import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { link, open, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';

export function pkiFiles(dir: string) {
  return {
    caCert: join(dir, 'ca.crt'),
    caKey: join(dir, 'ca.key'),
    brokerCert: join(dir, 'broker.crt'),
    brokerKey: join(dir, 'broker.key'),
    secretsKey: join(dir, 'secrets.key'),
    revocationList: join(dir, 'crl.pem'),
  };
}

/** Readers, and a restart after power loss, see the old content or the new, never a part. */
export async function writeAtomically(
  path: string,
  content: string | Uint8Array,
  mode = 0o600,
): Promise<void> {
  const draft = `${path}.${randomUUID()}.tmp`;
  const file = await open(draft, 'wx', mode);
  try {
    await file.writeFile(content);
    await file.sync();
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  } finally {
    await file.close();
  }
}

/** Makes the folder's list of names survive a power cut. */
export async function syncFolder(dir: string): Promise<void> {
  const folder = await open(dir, 'r');
  await folder.sync().finally(() => folder.close());
}

/** For a key: leaves a file that exists alone, even one that another process writes meanwhile. */
export async function writeOnce(path: string, content: string | Uint8Array): Promise<void> {
  if (existsSync(path)) return;
  const draft = `${path}.${randomUUID()}.tmp`;
  await writeAtomically(draft, content);
  try {
    await link(draft, path);
  } catch (error) {
    if (!existsSync(path)) throw error;
  } finally {
    await rm(draft);
  }
  await syncFolder(dirname(path));
}
