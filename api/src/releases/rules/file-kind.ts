import { MAX_IMAGE_BYTES } from '@sublet/schemas/http/releases';
import { DESCRIPTOR_AT, DESCRIPTOR_MAGIC, IMAGE_MAGIC, SECTOR_BYTES } from './layout.ts';
import { ImageError, inBytes } from './refusals.ts';

const SNIFFED_BYTES = 512;
const BOOTLOADER_DESCRIPTOR_MAGIC = 80;
const PARTITION_ENTRY_MAGIC = '\xaa\x50';
const ERASED = 0xff;

const USE_APPLICATION = "Use the application's own .bin, such as build/sublet.bin.";
const UNPACK = 'Unpack it, and use the file inside.';

/** What people pick by mistake, by how the file begins. */
const MISTAKES: [beginning: RegExp, message: string][] = [
  [/^\xaa\x50/, `This is a partition table. ${USE_APPLICATION}`],
  [/^UF2\n/, `This is a UF2 file, for flashing over USB. ${USE_APPLICATION}`],
  [/^:[0-9A-F]{10}/i, `This is an Intel HEX file. ${USE_APPLICATION}`],
  [/^\0asm/, "This is a tenant's WebAssembly program. Upload it to its task, then build an image."],
  // eslint-disable-next-line no-control-regex -- these formats begin with such bytes
  [/^(\x1f\x8b|PK\x03\x04|\x28\xb5\x2f\xfd|\xfd7zXZ|BZh)/, `This is an archive. ${UNPACK}`],
  [/^-----BEGIN /, `This is a key or a certificate. ${USE_APPLICATION}`],
  [/^version https:\/\/git-lfs/, 'This is a Git LFS pointer. Run git lfs pull to get the image.'],
  [
    /^--[^]*content-disposition/i,
    'This is a multipart form. Send the file itself as the body: curl --data-binary @FILE.',
  ],
];

function hasApplicationAt(file: Buffer, offset: number): boolean {
  return (
    file[offset] === IMAGE_MAGIC &&
    offset + DESCRIPTOR_AT + 4 <= file.length &&
    file.readUInt32LE(offset + DESCRIPTOR_AT) === DESCRIPTOR_MAGIC
  );
}

/** Whether a later sector of flash begins with an application or a partition table. */
export function holdsLaterPart(file: Buffer, from: number): boolean {
  for (let offset = from; offset < file.length; offset += SECTOR_BYTES) {
    // The padding before it tells a table from two bytes of code that look like one.
    const followsPadding = file.subarray(offset - 16, offset).every((byte) => byte === ERASED);
    const isTable = file.toString('latin1', offset, offset + 2) === PARTITION_ENTRY_MAGIC;
    if ((isTable && followsPadding) || hasApplicationAt(file, offset)) return true;
  }
  return false;
}

export function mergedImage(): ImageError {
  return new ImageError(
    'merged',
    `This is a merged flash image, which is for flashing by cable. ${USE_APPLICATION}`,
  );
}

function describeOtherFile(file: Buffer): ImageError {
  const head = file.toString('latin1', 0, SNIFFED_BYTES);
  if (head.startsWith('\x7fELF')) {
    return new ImageError('elf', `This is an ELF file, not an image. ${USE_APPLICATION}`);
  }
  const known = MISTAKES.find(([beginning]) => beginning.test(head));
  if (known) return new ImageError('not_an_image', known[1]);
  if (holdsLaterPart(file, SECTOR_BYTES)) return mergedImage();

  if (file[0] !== IMAGE_MAGIC) {
    return new ImageError(
      'not_an_image',
      `This is not an ESP-IDF application image, or it is encrypted. ${USE_APPLICATION}`,
    );
  }
  if (file.length < DESCRIPTOR_AT + 4) {
    return new ImageError('truncated', 'The image is truncated within its header. Copy it again.');
  }
  // Bootloaders have had a descriptor of their own only since ESP-IDF 5.2.
  const what =
    file[DESCRIPTOR_AT] === BOOTLOADER_DESCRIPTOR_MAGIC
      ? 'This is a bootloader, which cannot be updated over the air.'
      : 'This is a bootloader, or another image with no application descriptor.';
  return new ImageError('bootloader', `${what} ${USE_APPLICATION}`);
}

/** Refuses all but a file that begins as an application image does. */
export function requireApplication(file: Buffer): void {
  if (file.length === 0) throw new ImageError('empty', `The file is empty. ${USE_APPLICATION}`);
  if (!hasApplicationAt(file, 0)) throw describeOtherFile(file);
  if (file.length > MAX_IMAGE_BYTES) {
    throw new ImageError(
      'oversized',
      `The image is oversized: ${inBytes(file.length)}, and the limit is 16 MiB. Make it smaller.`,
    );
  }
}
