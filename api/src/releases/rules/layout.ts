// An ESP-IDF application image, as esp_app_format.h and esp_app_desc.h of ESP-IDF 5.5 define it.
// Numbers are little-endian, and offsets count from the start of the image.

export const IMAGE_MAGIC = 0xe9;
export const SEGMENT_COUNT_AT = 1;
export const CHIP_ID_AT = 12;
export const HASH_FLAG_AT = 23;
export const HEADER_BYTES = 24;

export const MAX_SEGMENTS = 16;
/** A load address, then the length of the data. */
export const SEGMENT_HEADER_BYTES = 8;
export const HASH_BYTES = 32;
export const SECTOR_BYTES = 4096;

export const DESCRIPTOR_MAGIC = 0xabcd5432;
export const DESCRIPTOR_AT = HEADER_BYTES + SEGMENT_HEADER_BYTES;
export const DESCRIPTOR_BYTES = 256;
export const SECURITY_VERSION_AT = 36;
export const DIGEST_AT = 176;

export interface TextField {
  at: number;
  bytes: number;
}

export const TEXT_FIELDS = {
  version: { at: 48, bytes: 32 },
  project: { at: 80, bytes: 32 },
  time: { at: 112, bytes: 16 },
  date: { at: 128, bytes: 16 },
  idfVersion: { at: 144, bytes: 32 },
} satisfies Record<string, TextField>;

export const CHIP_IDS = new Map([
  ['esp32', 0],
  ['esp32s2', 2],
  ['esp32c3', 5],
  ['esp32s3', 9],
  ['esp32c2', 12],
  ['esp32c6', 13],
  ['esp32h2', 16],
  ['esp32p4', 18],
  ['esp32c61', 20],
  ['esp32c5', 23],
  ['esp32h21', 25],
  ['esp32h4', 28],
  // Newer than that ESP-IDF, from esptool 5.7.
  ['esp32e22', 31],
  ['esp32s31', 32],
  // Sublet's own, for virtual devices.
  ['linux', 0xfffe],
]);

export function roundUp(count: number, multiple: number): number {
  return Math.ceil(count / multiple) * multiple;
}

/** The checksum is the last byte of a block of 16, after the last segment. */
export function checksumOffset(segmentsEnd: number): number {
  return roundUp(segmentsEnd + 1, 16) - 1;
}

export function checksumOf(segments: Uint8Array[]): number {
  let checksum = 0xef;
  for (const segment of segments) {
    for (let index = 0; index < segment.length; index++) checksum ^= segment[index] ?? 0;
  }
  return checksum;
}

export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}
