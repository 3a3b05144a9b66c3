import type { Secrets } from '../pki/secrets.ts';

interface Identity {
  task_id: string;
  name: string;
  use: string;
}

/** So that a value which is moved to another task, name or use does not open. */
function contextOf({ task_id, name, use }: Identity): string {
  return `task secret/${task_id}/${name}/${use}`;
}

export function encryptValue(secrets: Secrets, identity: Identity, value: Buffer): Buffer {
  return secrets.seal(value.toString('base64'), contextOf(identity));
}

/** `undefined` if secrets.key is not the one that encrypted it. */
export function decryptValue(secrets: Secrets, row: Identity & { encrypted: Buffer }) {
  const text = secrets.open(row.encrypted, contextOf(row));
  return text === undefined ? undefined : Buffer.from(text, 'base64');
}
