import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

/** What a factory would write to a board. The last three are PEM. */
export interface Identity {
  id: string;
  brokerUrl: string;
  ca: string;
  cert: string;
  key: string;
}

/** Undefined until the folder has an identity. */
export async function readDeviceId(deviceDir: string): Promise<string | undefined> {
  if (!existsSync(join(deviceDir, 'identity'))) return undefined;
  return (await readFile(join(deviceDir, 'identity/id'), 'utf8')).trim();
}

/** Replaces any identity that the folder had, and leaves its flash alone. */
export async function writeIdentity(deviceDir: string, identity: Identity): Promise<void> {
  const files = {
    id: identity.id,
    'broker-url': identity.brokerUrl,
    'ca.pem': identity.ca,
    'cert.pem': identity.cert,
    'key.pem': identity.key,
  };
  const draft = join(deviceDir, `identity-${randomUUID()}`);
  await mkdir(draft, { recursive: true, mode: 0o700 });
  for (const [name, text] of Object.entries(files)) {
    await writeFile(join(draft, name), text, { mode: 0o600 });
  }
  await rm(join(deviceDir, 'identity'), { recursive: true, force: true });
  await rename(draft, join(deviceDir, 'identity'));
}
