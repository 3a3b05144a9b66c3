import { generateKeyPairSync } from 'node:crypto';
import { publicPoint } from '@sublet/api/releases/rules/keys';
import { signImage } from '@sublet/api/releases/rules/release-file';
import { trustKey, uploadRelease } from '@sublet/infra/release/remote';
import { standInOf, writeStandIn } from '@sublet/infra/simulator/updates/stand-in';
import type { ApiClient } from '@sublet/infra/system/api-client';

export const OLD_IMAGE = standInOf('esp32s3', '1.0.0');
export const NEW_IMAGE = standInOf('esp32s3', '2.0.0');

/** Uploads `NEW_IMAGE`, signed with a new release key. */
export async function releaseNewImage(api: ApiClient, fillerBytes: number) {
  const { privateKey, publicKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const point = publicPoint(publicKey);
  await trustKey(api, 'Benchmark', point);
  const releaseKeys = [point];
  const image = writeStandIn(NEW_IMAGE, releaseKeys, fillerBytes);
  const { id } = await uploadRelease(api, signImage(image, privateKey));
  return { id, releaseKeys, imageBytes: image.length };
}
