import { publicPoint } from '@sublet/api/releases/rules/keys';
import type { ImageContent, RunningImage } from '../simulator/updates/flash.ts';
import { contentOf, writeStandIn } from '../simulator/updates/stand-in.ts';
import { type DemoDevice, STAGED } from './devices.ts';
import type { Memory } from './memory.ts';

const FILLER_BYTES = 256 * 1024;

/** The same at every start, so that a device holds the bytes of the release that it names. */
export function writeDemoImage(image: RunningImage, releaseKey: string): Buffer {
  return writeStandIn(image, [publicPoint(releaseKey)], FILLER_BYTES);
}

/** One bit of the code differs, and the label does not: only its hash gives it away. */
function alter(bytes: Buffer): Buffer {
  const middle = Math.floor(bytes.length / 2);
  bytes.writeUInt8(bytes.readUInt8(middle) ^ 1, middle);
  return bytes;
}

/** Gives the function that says which image a device boots at this start. */
export function bootImages({ flash, releaseKey }: Memory) {
  const contents = new Map<string, ImageContent>();

  return ({ id, firstImage }: DemoDevice): RunningImage => {
    const image = flash.value[id]?.image ?? firstImage;
    if (image.content) return image;

    const write = () => writeDemoImage(image, releaseKey);
    if (id === STAGED.altered) return { ...image, content: contentOf(alter(write())) };
    const content = contents.get(image.digest) ?? contentOf(write());
    contents.set(image.digest, content);
    return { ...image, content };
  };
}
