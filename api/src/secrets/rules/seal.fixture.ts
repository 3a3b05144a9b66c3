import { createDecipheriv, createECDH, hkdfSync, type KeyObject } from 'node:crypto';

const USES = ['read', 'mac', 'sign'];

/** The device's side, written from docs/protocol.md. Gives values in hex, and throws if it fails. */
export function openSecrets(task: string, base64: string, deviceKey: KeyObject) {
  const blob = Buffer.from(base64, 'base64');
  const ephemeral = blob.subarray(0, 65);
  const device = createECDH('prime256v1');
  device.setPrivateKey(deviceKey.export({ format: 'jwk' }).d ?? '', 'base64url');
  const key = hkdfSync(
    'sha256',
    device.computeSecret(ephemeral),
    ephemeral,
    'sublet secrets v1',
    32,
  );

  const decipher = createDecipheriv('aes-256-gcm', Buffer.from(key), Buffer.alloc(12));
  decipher.setAAD(Buffer.from(task)).setAuthTag(blob.subarray(-16));
  let rest = Buffer.concat([decipher.update(blob.subarray(65, -16)), decipher.final()]);

  const secrets = [];
  while (rest.length > 0) {
    const nameEnd = 2 + rest.readUInt8(1);
    const valueEnd = nameEnd + 2 + rest.readUInt16BE(nameEnd);
    secrets.push({
      name: rest.toString('utf8', 2, nameEnd),
      use: USES[rest.readUInt8(0)],
      value: rest.toString('hex', nameEnd + 2, valueEnd),
    });
    rest = rest.subarray(valueEnd);
  }
  return secrets;
}
