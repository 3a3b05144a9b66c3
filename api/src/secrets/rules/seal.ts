import { createCipheriv, createECDH, hkdfSync } from 'node:crypto';

const USE_CODES = { read: 0, mac: 1, sign: 2 };
const KEY_INFO = 'sublet secrets v1';
const KEY_BYTES = 32;
/** Safe because each key encrypts one message. */
const NONCE = Buffer.alloc(12);

export interface PlainSecret {
  name: string;
  use: keyof typeof USE_CODES;
  value: Buffer;
}

function recordOf({ name, use, value }: PlainSecret): Buffer {
  const length = Buffer.alloc(2);
  length.writeUInt16BE(value.length);
  const head = Buffer.from([USE_CODES[use], Buffer.byteLength(name)]);
  return Buffer.concat([head, Buffer.from(name), length, value]);
}

/**
 * A task's secrets in the form that only one device can open, as docs/protocol.md gives it.
 * `devicePoint` is that device's P-256 public key, uncompressed.
 */
export function sealSecrets(task: string, secrets: PlainSecret[], devicePoint: Buffer): Buffer {
  const ephemeral = createECDH('prime256v1');
  const ephemeralPoint = ephemeral.generateKeys();
  const shared = ephemeral.computeSecret(devicePoint);
  const key = Buffer.from(hkdfSync('sha256', shared, ephemeralPoint, KEY_INFO, KEY_BYTES));

  const cipher = createCipheriv('aes-256-gcm', key, NONCE).setAAD(Buffer.from(task));
  const body = cipher.update(Buffer.concat(secrets.map(recordOf)));
  return Buffer.concat([ephemeralPoint, body, cipher.final(), cipher.getAuthTag()]);
}
