import { holdsLaterPart, mergedImage } from './file-kind.ts';
import { roundUp, SECTOR_BYTES } from './layout.ts';
import { ImageError, inBytes } from './refusals.ts';

/** A version word of zero, then R and S. */
const V1_BLOCK_BYTES = 68;
/** Version 2 pads the image to a sector, and adds a sector that begins with this. */
const V2_BLOCK_MAGIC = 0xe7;

function isPadding(bytes: Buffer): boolean {
  return [0xff, 0].some((filler) => bytes.equals(Buffer.alloc(bytes.length, filler)));
}

/**
 * Reads what follows an image's end: nothing, padding, or a secure boot block. Gives the version of
 * that block. Its signature is for the bootloader to check, against a key in the chip.
 */
export function readSecureBoot(file: Buffer, imageEnd: number): 1 | 2 | null {
  const tail = file.subarray(imageEnd);
  if (isPadding(tail)) return null;

  const isV1 = tail.length >= V1_BLOCK_BYTES && tail.readUInt32LE(0) === 0;
  if (isV1 && isPadding(tail.subarray(V1_BLOCK_BYTES))) return 1;

  const firstSector = roundUp(imageEnd, SECTOR_BYTES);
  let blockAt = firstSector;
  while (file[blockAt] === 0xff) blockAt += SECTOR_BYTES;
  if (file[blockAt] === V2_BLOCK_MAGIC && isPadding(file.subarray(imageEnd, blockAt))) {
    if (file.length < blockAt + SECTOR_BYTES) {
      throw new ImageError(
        'truncated',
        'The image is truncated within its secure boot block. Copy it again.',
      );
    }
    if (isPadding(file.subarray(blockAt + SECTOR_BYTES))) return 2;
  }

  if (holdsLaterPart(file, firstSector)) throw mergedImage();
  throw new ImageError(
    'altered',
    `The file is altered or truncated: the ${inBytes(tail.length)} after the image cannot be read ` +
      'as padding, a secure boot block or a whole signature. Copy it again, or sign it again.',
  );
}
