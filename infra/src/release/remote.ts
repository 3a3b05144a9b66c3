import { pemOfPoint, readPublicKey } from '@sublet/api/releases/rules/keys';
import {
  releaseKey,
  type ReleaseKey,
  releaseKeys,
  type ReleaseUploadQuery,
  uploadedRelease,
  type UploadedRelease,
} from '@sublet/schemas/http/releases';
import type { ApiClient } from '../system/api-client.ts';

const STEP_BYTES = 64 * 1024;

export async function listKeys(api: ApiClient): Promise<ReleaseKey[]> {
  return releaseKeys.parse(await api.get('/release-keys')).items;
}

/** The points of the keys that are registered and not retired, for an image to trust. */
export async function registeredPoints(api: ApiClient): Promise<Buffer[]> {
  const inUse = (await listKeys(api)).filter(({ retiredAt }) => retiredAt === null);
  return inUse.map(({ publicKey }) => readPublicKey(publicKey));
}

/** It takes a point and not a file's text, so that nothing else in the file can be sent. */
export async function trustKey(api: ApiClient, name: string, point: Buffer): Promise<ReleaseKey> {
  return releaseKey.parse(await api.post('/release-keys', { name, publicKey: pemOfPoint(point) }));
}

export async function uploadRelease(
  api: ApiClient,
  file: Uint8Array,
  query: ReleaseUploadQuery = {},
  onProgress?: (sentBytes: number) => void,
): Promise<UploadedRelease> {
  let sentBytes = 0;
  const body = new ReadableStream<Uint8Array>({
    pull(stream) {
      const step = file.subarray(sentBytes, sentBytes + STEP_BYTES);
      if (step.length === 0) {
        stream.close();
        return;
      }
      stream.enqueue(step);
      sentBytes += step.length;
      onProgress?.(sentBytes);
    },
  });

  const search = new URLSearchParams();
  for (const [name, value] of Object.entries<string | undefined>(query)) {
    if (value !== undefined) search.set(name, value);
  }
  return uploadedRelease.parse(await api.postBytes(`/releases?${search.toString()}`, body));
}
