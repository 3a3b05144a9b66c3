import { createHash } from 'node:crypto';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readImage } from '@sublet/api/releases/rules/image';
import { CHIP_IDS } from '@sublet/api/releases/rules/layout';
import { pythonWith } from '@sublet/infra/programs/python';
import { run } from '@sublet/infra/system/run';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { writeElf } from './elf.ts';
import { newImage, newKey } from './fixture.ts';

const RUNNER = join(import.meta.dirname, 'run-espressif-tools.py');
const BOOTLOADER_RAM = 0x3fcd0000;

/** Where each chip maps its constants from flash. */
const DATA_ADDRESSES = {
  esp32: 0x3f400000,
  esp32s2: 0x3f000000,
  esp32s3: 0x3c000000,
  esp32c2: 0x3c000000,
  esp32c3: 0x3c000000,
  esp32c5: 0x42000000,
  esp32c6: 0x42800000,
  esp32c61: 0x42000000,
  esp32e22: 0x3c000000,
  esp32h2: 0x42800000,
  esp32h21: 0x42000000,
  esp32h4: 0x42000000,
  esp32p4: 0x40000000,
  esp32s31: 0x40000000,
};
const chips = Object.keys(DATA_ADDRESSES);

const VARIANTS = {
  'no-hash.bin': { hasHash: false, secureBoot: null },
  'padded.bin': { hasHash: true, secureBoot: null },
  'secure-v1.bin': { hasHash: true, secureBoot: 1 },
  'secure-v2.bin': { hasHash: true, secureBoot: 2 },
  'secure-v2-unpadded.bin': { hasHash: true, secureBoot: 2 },
  'virtual-layout.bin': { hasHash: true, secureBoot: null },
};

const MAKE = [
  ...chips.map((chip) => `esptool --chip ${chip} elf2image -o ${chip}.bin ${chip}.elf`),
  'esptool --chip esp32s3 elf2image --dont-append-digest -o no-hash.bin esp32s3.elf',
  'esptool --chip esp32s3 elf2image --pad-to-size 64KB -o padded.bin esp32s3.elf',
  'esptool --chip esp32 elf2image --secure-pad -o for-v1.bin esp32.elf',
  'espsecure sign-data --version 1 --keyfile boot.pem -o secure-v1.bin for-v1.bin',
  'esptool --chip esp32c6 elf2image --secure-pad-v2 -o for-v2.bin esp32c6.elf',
  'espsecure sign-data --version 2 --keyfile boot.pem -o secure-v2.bin for-v2.bin',
  'espsecure sign-data --version 2 --keyfile boot.pem -o secure-v2-unpadded.bin esp32c6.bin',
  'esptool --chip esp32s3 elf2image -o boot.bin boot.elf',
  'esptool --chip esp32s3 merge-bin -o merged.bin 0 boot.bin 0x8000 table.bin 0x10000 esp32s3.bin',
  'esptool --chip esp32 merge-bin -o merged-at-4k.bin 0x1000 boot.bin 0x10000 esp32.bin',
  'esptool --chip esp32s3 merge-bin -o merged-no-app.bin 0 boot.bin 0x8000 table.bin',
  'esptool --chip esp32s3 merge-bin -o two-apps.bin 0 esp32s3.bin 0x80000 esp32s3.bin',
  'esptool --chip esp32s3 merge-bin --format uf2 -o app.uf2 0x10000 esp32s3.bin',
  'esptool --chip esp32s3 merge-bin --format hex -o app.hex 0x10000 esp32s3.bin',
];

let dir;
let python;
let infoOf;

const read = (name) => readFile(join(dir, name));
const write = (name, bytes) => writeFile(join(dir, name), bytes);

/** Written from esp_app_desc.h, and not with the offsets that are under test. */
function applicationFor(chip) {
  const field = (text, bytes) => Buffer.from(text.padEnd(bytes, '\0'), 'latin1');
  const descriptor = Buffer.concat([
    field('\x32\x54\xcd\xab', 4),
    field('\x03\x01', 12),
    field('v2.7.1-14-g0123abc-dirty-and-32b', 32),
    field(`meter-${chip}`, 32),
    field('09:41:00', 16),
    field('Jan  5 2027', 16),
    field('v5.5.5', 32),
    Buffer.alloc(112),
  ]);
  const address = DATA_ADDRESSES[chip];
  return writeElf([
    { name: '.flash.appdesc', address: address + 0x20, bytes: descriptor },
    { name: '.flash.rodata', address: address + 0x120, bytes: Buffer.alloc(1001, 'constants') },
    { name: '.flash.more', address: address + 0x40020, bytes: Buffer.alloc(3002, 'code') },
    { name: '.rtc.data', address: 0x50000000, bytes: Buffer.alloc(24, 'retained') },
  ]);
}

async function runTools(lines) {
  const commands = JSON.stringify(lines.map((line) => line.split(' ')));
  const env = { ...process.env, NO_COLOR: '1', COLUMNS: '200' };
  return JSON.parse(await run(python, ['-I', RUNNER, commands], { cwd: dir, env }));
}

async function imageInfo(names) {
  const outputs = await runTools(names.map((name) => `esptool image-info ${name}`));
  return Object.fromEntries(names.map((name, index) => [name, outputs[index]]));
}

function factsIn(info) {
  const said = (label) => new RegExp(`^${label}: (.*)$`, 'm').exec(info)?.[1];
  expect(said('Checksum')).toMatch(/\(valid\)/);
  return {
    chip: /\((.*)\)/.exec(said('Chip ID'))[1].replace('-', '').toLowerCase(),
    size: parseInt(said('Image size')),
    segmentCount: Number(said('Segments')),
    hasHash: said('Validation hash')?.endsWith('(valid)') ?? false,
    ...(said('Project name') && {
      project: said('Project name'),
      version: said('App version'),
      securityVersion: Number(said('Secure version')),
      digest: said('ELF file SHA256'),
      idfVersion: said('ESP-IDF'),
      compiled: said('Compile time'),
    }),
  };
}

beforeAll(async () => {
  dir = await mkdtemp(join(tmpdir(), 'sublet-esptool-'));
  python = await pythonWith('esptool', '5.7.0', console.error);
  for (const chip of chips) await write(`${chip}.elf`, applicationFor(chip));
  const bootloader = { name: '.dram0.data', address: BOOTLOADER_RAM, bytes: Buffer.alloc(400) };
  bootloader.bytes[0] = 80;
  await write('boot.elf', writeElf([bootloader]));
  await write('table.bin', Buffer.alloc(3072, 0xff).fill('aa500102', 0, 4, 'hex'));
  await write('boot.pem', newKey().privatePem);
  await write('virtual-layout.bin', newImage({ payload: Buffer.alloc(333, 'odd') }));

  await runTools(MAKE);
  await write('bad-checksum.bin', (await read('esp32s3.bin')).fill('!', 500, 501));
  await write('bad-hash.bin', (await read('esp32s3.bin')).fill('!', 5, 6));
  const others = ['boot.bin', 'bad-checksum.bin', 'bad-hash.bin', ...Object.keys(VARIANTS)];
  infoOf = await imageInfo([...chips.map((chip) => `${chip}.bin`), ...others]);
}, 600_000);
afterAll(() => rm(dir, { recursive: true, force: true }));

test('every chip that the reader knows is compared', () => {
  expect([...chips, 'linux'].sort()).toEqual([...CHIP_IDS.keys()].sort());
});

test.each(chips)('an image for %s reads as esptool reads it', async (chip) => {
  const facts = readImage(await read(`${chip}.bin`));
  const digest = createHash('sha256').update(applicationFor(chip)).digest('hex');
  const expected = factsIn(infoOf[`${chip}.bin`]);

  expect(expected).toMatchObject({ chip, project: `meter-${chip}`, securityVersion: 259, digest });
  expect(facts).toMatchObject(expected);
});

test.each(Object.entries(VARIANTS))('%s reads as esptool reads it', async (name, traits) => {
  expect(readImage(await read(name))).toMatchObject({ ...factsIn(infoOf[name]), ...traits });
});

test.each([
  ['bad-checksum.bin', /^Checksum: .*invalid/m, /altered: its checksum/],
  ['bad-hash.bin', /^Validation hash: .*invalid/m, /altered: its SHA-256/],
  ['boot.bin', /^Bootloader Information/m, /This is a bootloader, which/],
])('%s is refused for what esptool finds', async (name, finding, refusal) => {
  const file = await read(name);
  expect(infoOf[name]).toMatch(finding);
  expect(() => readImage(file)).toThrow(refusal);
});

test.each([
  ['merged.bin', /merged flash image/],
  ['merged-at-4k.bin', /merged flash image/],
  ['merged-no-app.bin', /merged flash image/],
  ['two-apps.bin', /merged flash image/],
  ['esp32s3.elf', /ELF file/],
  ['table.bin', /partition table/],
  ['app.uf2', /UF2 file/],
  ['app.hex', /Intel HEX file/],
])('%s is refused by name', async (name, refusal) => {
  const file = await read(name);
  expect(() => readImage(file)).toThrow(refusal);
});

test.each(['secure-v1.bin', 'secure-v2.bin'])('%s with its block cut is refused', async (name) => {
  const file = await read(name);
  expect(() => readImage(file.subarray(0, -20))).toThrow(/truncated/);
});
