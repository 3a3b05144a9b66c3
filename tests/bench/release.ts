import { generateKeyPairSync } from 'node:crypto';
import { publicPoint } from '@sublet/api/releases/rules/keys';
import { signImage } from '@sublet/api/releases/rules/release-file';
import { standInOf, writeStandIn } from '@sublet/infra/simulator/updates/stand-in';
import type { ApiClient } from '@sublet/infra/system/api-client';
import { release } from '@sublet/schemas/http/releases';

export const OLD_IMAGE = standInOf('esp32s3', '1.0.0');
export const NEW_IMAGE = standInOf('esp32s3', '2.0.0');

/** Uploads `NEW_IMAGE`, signed with a new release key. */
export async function uploadRelease(api: ApiClient, fillerBytes: number) {
  const { privateKey, publicKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const pem = publicKey.export({ format: 'pem', type: 'spki' });
  await api.post('/release-keys', { name: 'Benchmark', publicKey: pem });
  const releaseKeys = [publicPoint(publicKey)];
  const image = writeStandIn(NEW_IMAGE, releaseKeys, fillerBytes);
  const { id } = release.parse(await api.postBytes('/releases', signImage(image, privateKey)));
  return { id, releaseKeys, imageBytes: image.length };
}
