import { expect, test } from 'vitest';
import { readBatch, type WifiDefaults } from './batch.ts';
import { brokerAddressForBoards } from './broker-address.ts';
import { findPartition } from './partitions.ts';

const plant = { ssid: 'Plant', password: 'plant-password', allowOpen: false };

function read(rows: string[], defaults: WifiDefaults = plant) {
  return readBatch(Buffer.from(['id,SSID,Password,Notes', ...rows].join('\n')), {}, defaults);
}

test("a row's Wi-Fi wins over the default, exactly as typed", async () => {
  const rows = ['a1', 'a2,Dock,="00123456"', 'a3,,"\'1 own pass "', 'a4,Guest'];
  const { boards, ignoredColumns } = await read(rows, { ...plant, allowOpen: true });
  expect(boards.map(({ wifi }) => [wifi.ssid, wifi.password])).toEqual([
    ['Plant', 'plant-password'],
    ['Dock', '00123456'],
    ['Plant', "'1 own pass "],
    ['Guest', ''],
  ]);
  expect(ignoredColumns).toEqual(['Notes']);
});

test.each([
  ['a1,Dock', 'row 2: no Wi-Fi password'],
  ['a1,Dock,secret', 'row 2: the Wi-Fi password must be 8 to 63'],
  ['a1,Dock,1.23457E+11', 'row 2: the Wi-Fi password was rounded'],
  [`a1,${'é'.repeat(17)},secret-enough`, 'row 2: the SSID must be 1 to 32 bytes'],
  ['00:11:22:AA:BB:CC\n0011.22aa.bbcc', 'row 3: id: "001122aabbcc" is the same device as row 2'],
])('%j is refused', async (row, message) => {
  await expect(read([row])).rejects.toThrow(message);
  await expect(read([row])).rejects.not.toThrow('secret');
});

test.each([
  'localhost',
  'a.localhost',
  '127.0.0.1',
  '127.1',
  '0.0.0.0',
  '[::1]',
  '[::ffff:7f00:1]',
])('a broker at %s is refused, with advice', (host) => {
  expect(() => brokerAddressForBoards(`mqtts://${host}:8883`)).toThrow('--public-host');
});

test("a broker's address always has its port", () => {
  expect(brokerAddressForBoards('mqtts://Fleet.example.com/')).toBe(
    'mqtts://fleet.example.com:8883',
  );
  expect(brokerAddressForBoards('mqtts://192.0.2.7:18883')).toBe('mqtts://192.0.2.7:18883');
});

test('a partition must state where it is', () => {
  const table =
    '# identity, old\r\nidentity, data, nvs, 0x9000, 24K,\r\nnvs_keys, data, nvs_keys, , 4K';
  expect(findPartition(table, 'identity')).toEqual({ offset: 0x9000, sizeBytes: 0x6000 });
  expect(() => findPartition(table, 'nvs_keys')).toThrow('must state its offset');
  expect(() => findPartition('', 'identity')).toThrow('no partition "identity"');
});
