import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Allowance } from '@sublet/api/releases/rules/allowance';
import { ImageError, readImage, readPayload } from '@sublet/api/releases/rules/image';
import { checksumOf } from '@sublet/api/releases/rules/layout';
import { isSignedBy, readRelease, signImage } from '@sublet/api/releases/rules/release-file';
import { DEFAULT_SLOT_BYTES, requireFitsSlot } from '@sublet/api/releases/rules/slot';
import { repositoryRoot } from '@sublet/infra/system/host';
import { MAX_IMAGE_BYTES } from '@sublet/schemas/http/releases';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { newImage, newKey } from './fixture.ts';

const key = newKey();
const content = { version: '1.0.0', digest: 'ab'.repeat(32), payload: Buffer.alloc(64, 'code') };
const image = newImage(content);

function refusalOf(read) {
  try {
    read();
  } catch (error) {
    if (error instanceof ImageError) return error.refusal;
    throw error;
  }
  return undefined;
}

/** The image with bytes put in, made valid again: it loses its hash, and gets a new checksum. */
function patched(offset, bytes) {
  const copy = Buffer.from(image.subarray(0, -32));
  copy[23] = 0;
  copy.set(bytes, offset);
  copy[copy.length - 1] = checksumOf([copy.subarray(32, 288), content.payload]);
  return copy;
}

test('any payload comes back, padded to 4 bytes', () => {
  const property = fc.property(fc.uint8Array({ maxLength: 70, size: 'max' }), (payload) => {
    const padding = Buffer.alloc((4 - (payload.length % 4)) % 4);
    expect(readPayload(newImage({ payload }))).toEqual(Buffer.concat([payload, padding]));
  });
  fc.assert(property, { seed: 6 });
});

test('an image cut anywhere is truncated', () => {
  for (let length = 1; length < image.length; length++) {
    const refusal = refusalOf(() => readImage(image.subarray(0, length)));
    expect(refusal, `at ${length}`).toBe('truncated');
  }
});

test('no byte of a release can change unnoticed', () => {
  const file = signImage(image, key.privateKey);
  function passes(bytes) {
    if (refusalOf(() => readRelease(bytes))) return false;
    const signed = readRelease(bytes);
    return signed.keyId === key.id && isSignedBy(signed, key.point);
  }

  expect(passes(file)).toBe(true);
  for (let offset = 0; offset < file.length; offset++) {
    const changed = Buffer.from(file);
    changed[offset] ^= 1 << (offset % 8);
    expect(passes(changed), `at ${offset}`).toBe(false);
  }
});

test('whatever the header holds, the reader answers or refuses by name', () => {
  const damage = fc.tuple(fc.nat(300), fc.uint8Array({ minLength: 1, maxLength: 8 }));
  const property = fc.property(damage, ([offset, bytes]) => {
    expect(() => refusalOf(() => readImage(patched(offset, bytes)))).not.toThrow();
  });
  fc.assert(property, { seed: 6, numRuns: 1000 });
});

test.each([
  ['unterminated', Buffer.alloc(32, 'v'), 'v'.repeat(32)],
  ['followed by leftovers', Buffer.from('2\0old'), '2'],
  ['UTF-8', Buffer.from('版本-1\0'), '版本-1'],
  ['not text', Buffer.from([0x31, 0xff, 0x1b, 0x0a, 0]), '1\ufffd\ufffd\ufffd'],
  ['empty', Buffer.alloc(1), ''],
])('a version may be %s', (_what, bytes, version) => {
  expect(readImage(patched(48, bytes))).toMatchObject({ version, project: 'sublet' });
});

test.each([
  ['empty', Buffer.alloc(0)],
  ['wrong_chip', patched(12, [0x77, 0])],
  ['bootloader', patched(32, [0, 0, 0, 0])],
  ['altered', Buffer.concat([image, Buffer.from('\r\n')])],
  ['oversized', Buffer.concat([image, Buffer.alloc(MAX_IMAGE_BYTES)])],
  ['not_an_image', gzipSync(image)],
  ['not_an_image', Buffer.alloc(20_000, 0xff)],
])('refuses a file as %s', (refusal, file) => {
  expect(refusalOf(() => readImage(file))).toBe(refusal);
});

test('an image with no ELF hash can be read, but not signed', () => {
  const anonymous = newImage({ digest: '0'.repeat(64) });
  expect(readImage(anonymous).chip).toBe('esp32s3');
  expect(refusalOf(() => signImage(anonymous, key.privateKey))).toBe('no_digest');
});

test("the slot is the partition table's, unless set, and binds only Sublet's boards", async () => {
  const table = await readFile(
    join(repositoryRoot, 'firmware/ports/esp-idf/partitions.csv'),
    'utf8',
  );
  const slots = table.match(/^ota_\d.*/gm).map((line) => Number(line.split(',')[4]));
  expect(slots).toEqual([DEFAULT_SLOT_BYTES, DEFAULT_SLOT_BYTES]);

  const over = { ...readImage(image), size: DEFAULT_SLOT_BYTES + 1 };
  const verdict = (change, slotBytes) =>
    refusalOf(() => requireFitsSlot({ ...over, ...change }, slotBytes)) ?? 'fits';
  expect(verdict({})).toBe('oversized');
  expect(verdict({ size: DEFAULT_SLOT_BYTES })).toBe('fits');
  expect(verdict({}, 0x300000)).toBe('fits');
  expect(verdict({ chip: 'linux' })).toBe('fits');
  expect(verdict({ project: 'other' })).toBe('fits');
});

test('an allowance covers two downloads at once, then refills by 16 KiB a second', () => {
  const allowance = new Allowance(1024 * 1024, 0);
  function chunksAt(nowMs) {
    let count = 0;
    while (allowance.spend(16 * 1024, nowMs)) count++;
    return count;
  }

  expect([0, 0, 10_000, 86_400_000].map(chunksAt)).toEqual([132, 0, 10, 132]);
});
