// Seals the secrets of a command line as the server would, to a key made for this run.
import { createECDH, generateKeyPairSync } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type PlainSecret, sealSecrets } from '@sublet/api/secrets/rules/seal';
import {
  MAX_SECRET_VALUE_BYTES,
  MAX_SECRETS,
  MAX_TASK_SECRET_BYTES,
} from '@sublet/schemas/http/secrets';
import { StackError } from '../system/errors.ts';

const POINT_BYTES = 65;
const OPTION = /^([a-z0-9_-]{1,32})(?::(read|mac|sign))?=(.*)$/s;

function isScalar(value: Buffer): boolean {
  try {
    createECDH('prime256v1').setPrivateKey(value);
    return true;
  } catch {
    return false;
  }
}

/** No refusal repeats the value. */
function parseSecret(option: string): PlainSecret {
  const [, name, use, text = ''] = OPTION.exec(option) ?? [];
  if (name === undefined) {
    throw new StackError(
      '--secret takes NAME=TEXT, NAME:mac=HEX or NAME:sign=HEX. A name is 1 to 32 of a-z, 0-9, - and _.',
    );
  }
  const refusal = (need: string) => new StackError(`The secret "${name}" must be ${need}.`);

  const key = Buffer.from(text, 'hex');
  if (use === 'mac') {
    if (!/^([0-9a-f]{2}){16,64}$/i.test(text)) throw refusal('16 to 64 bytes in hex');
    return { name, use, value: key };
  }
  if (use === 'sign') {
    if (!/^[0-9a-f]{64}$/i.test(text) || !isScalar(key)) {
      throw refusal('a P-256 private key: 32 bytes in hex');
    }
    return { name, use, value: key };
  }
  const value = Buffer.from(text);
  if (value.length === 0 || value.length > MAX_SECRET_VALUE_BYTES) {
    throw refusal(`1 to ${MAX_SECRET_VALUE_BYTES} bytes`);
  }
  return { name, use: 'read', value };
}

export function parseSecrets(options: string[]): PlainSecret[] {
  const secrets = options.map(parseSecret);
  const bytes = secrets.reduce((sum, { name, value }) => sum + name.length + value.length, 0);
  if (secrets.length > MAX_SECRETS || bytes > MAX_TASK_SECRET_BYTES) {
    throw new StackError(
      `A task may have ${MAX_SECRETS} secrets, with ${MAX_TASK_SECRET_BYTES} bytes of names and values.`,
    );
  }
  const names = secrets.map(({ name }) => name);
  const repeated = names.find((name, index) => names.indexOf(name) < index);
  if (repeated) throw new StackError(`The secret "${repeated}" is given twice.`);
  return secrets;
}

/** Gives the device a key, and returns the task's `secrets` for desired state. */
export async function sealForDevice(deviceDir: string, task: string, secrets: PlainSecret[]) {
  if (secrets.length === 0) return undefined;
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  await mkdir(join(deviceDir, 'identity'), { recursive: true, mode: 0o700 });
  const pem = privateKey.export({ type: 'pkcs8', format: 'pem' });
  await writeFile(join(deviceDir, 'identity/key.pem'), pem, { mode: 0o600 });

  const point = publicKey.export({ type: 'spki', format: 'der' }).subarray(-POINT_BYTES);
  return sealSecrets(task, secrets, point).toString('base64');
}
