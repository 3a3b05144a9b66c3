import { createHash } from 'node:crypto';
import { writeImage } from '@sublet/api/releases/rules/image';
import type { ImageContent, RunningImage } from './flash.ts';

/** A real board refuses an image of any project but its own, so it never boots a stand-in. */
const STAND_IN_PROJECT = 'sublet-simulated';
const FACTORY_FILLER_BYTES = 1024;

export function standInOf(chip: string, version: string, project = STAND_IN_PROJECT): RunningImage {
  const digest = createHash('sha256').update(`${project} ${chip} ${version}`).digest('hex');
  return { chip, project, version, securityVersion: 0, digest };
}

/** A well-formed image with filler for code. It holds the keys, as an image that trusts them does. */
export function writeStandIn(image: RunningImage, keys: Buffer[], fillerBytes: number): Buffer {
  const filler = createHash('shake256', { outputLength: fillerBytes })
    .update(image.digest)
    .digest();
  return writeImage({ ...image, payload: Buffer.concat([...keys, filler]) });
}

export function contentOf(bytes: Buffer): ImageContent {
  return { size: bytes.length, sha256: createHash('sha256').update(bytes).digest('hex') };
}

/** A device that was given no bytes holds a small stand-in, which depends on its label alone. */
export function measureImage(image: RunningImage): ImageContent {
  return image.content ?? contentOf(writeStandIn(image, [], FACTORY_FILLER_BYTES));
}
