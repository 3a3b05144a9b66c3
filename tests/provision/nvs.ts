// Reads NVS by the layout in ESP-IDF's documentation, and shares no code with the generator.

import { createDecipheriv } from 'node:crypto';
import { crc32 } from 'node:zlib';
import { expect } from 'vitest';

const PAGE_BYTES = 4096;
const ENTRY_BYTES = 32;
const FIRST_ENTRY = 64;
const ENTRIES_PER_PAGE = 126;
const UNUSED_PAGE = 0xffffffff;
const WRITTEN = 0b10;
const STRING = 0x21;

const checksum = (...parts: Buffer[]) => crc32(Buffer.concat(parts), 0xffffffff);

/** Each entry is encrypted by itself, with its place in the partition as the tweak. */
function decrypt(entry: Buffer, address: number, keys: Buffer): Buffer {
  const tweak = Buffer.alloc(16);
  tweak.writeUInt32LE(address);
  return createDecipheriv('aes-256-xts', keys, tweak).update(entry);
}

function writtenEntries(image: Buffer, keys: Buffer | undefined): Buffer[] {
  const entries: Buffer[] = [];
  for (let page = 0; page < image.length; page += PAGE_BYTES) {
    if (image.readUInt32LE(page) === UNUSED_PAGE) continue;
    expect(image.readUInt32LE(page + 28)).toBe(checksum(image.subarray(page + 4, page + 28)));

    for (let index = 0; index < ENTRIES_PER_PAGE; index += 1) {
      const state = (image.readUInt8(page + 32 + (index >> 2)) >> (2 * (index % 4))) & 0b11;
      const address = page + FIRST_ENTRY + index * ENTRY_BYTES;
      const entry = image.subarray(address, address + ENTRY_BYTES);
      if (state === WRITTEN) entries.push(keys ? decrypt(entry, address, keys) : entry);
    }
  }
  return entries;
}

/** The strings of each namespace. Every checksum must hold. */
export function readNvs(image: Buffer, keyPartition?: Buffer) {
  const keys = keyPartition?.subarray(0, 64);
  if (keys) expect(keyPartition?.readUInt32LE(64)).toBe(checksum(keys));

  const entries = writtenEntries(image, keys);
  const names = new Map<number, string>();
  const strings: Record<string, Record<string, string>> = {};
  for (let header = entries.shift(); header; header = entries.shift()) {
    const body = entries.splice(0, header.readUInt8(2) - 1);
    expect(header.readUInt32LE(4)).toBe(checksum(header.subarray(0, 4), header.subarray(8)));
    const [name = ''] = header.toString('latin1', 8, 24).split('\0');
    if (header[0] === 0) {
      names.set(header.readUInt8(24), name);
      continue;
    }
    const text = Buffer.concat(body).subarray(0, header.readUInt16LE(24));
    expect([header[1], text.at(-1), checksum(text)]).toEqual([STRING, 0, header.readUInt32LE(28)]);
    const namespace = names.get(header.readUInt8(0)) ?? '';
    strings[namespace] = { ...strings[namespace], [name]: text.subarray(0, -1).toString() };
  }
  return strings;
}
