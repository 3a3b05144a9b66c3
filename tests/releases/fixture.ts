import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { type ImageContent, writeImage } from '@sublet/api/releases/rules/image';
import { keyIdOf, publicPoint } from '@sublet/api/releases/rules/keys';
import { signImage } from '@sublet/api/releases/rules/release-file';

export function newKey() {
  const { privateKey, publicKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const point = publicPoint(publicKey);
  return {
    id: keyIdOf(point),
    point,
    privateKey,
    publicPem: publicKey.export({ type: 'spki', format: 'pem' }).toString(),
    privatePem: privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(),
  };
}

export type TestKey = ReturnType<typeof newKey>;

/** An image that differs from every other. */
export function newImage(content: Partial<ImageContent> = {}): Buffer {
  return writeImage({
    chip: 'esp32s3',
    project: 'sublet',
    version: `1.0.0+${randomBytes(4).toString('hex')}`,
    securityVersion: 0,
    digest: randomBytes(32).toString('hex'),
    payload: randomBytes(1000),
    ...content,
  });
}

/** A release file whose image trusts the key that signs it. */
export function newRelease(key: TestKey, content: Partial<ImageContent> = {}): Buffer {
  const payload = Buffer.concat([content.payload ?? randomBytes(1000), key.point]);
  return signImage(newImage({ ...content, payload }), key.privateKey);
}
