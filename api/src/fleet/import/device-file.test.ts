import { MAX_IMPORT_DEVICES } from '@sublet/schemas/http/device-import';
import iconv from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import { readDeviceFile } from './device-file.ts';

const read = (file, options?) => readDeviceFile(Buffer.from(file), options);

async function idsIn(file, options?) {
  const { rows, problems } = await read(file, options);
  expect(problems).toEqual([]);
  return rows.map((row) => row.id);
}

describe('encodings', () => {
  const text = 'id,name\r\n0012,Café “Süd” €\r\n';

  test.each([
    ['UTF-8', false],
    ['UTF-8', true],
    ['UTF-16LE', true],
    ['UTF-16LE', false],
    ['UTF-16BE', true],
    ['UTF-16BE', false],
    ['Windows-1252', false],
  ])('reads %s, with a mark: %s', async (encoding, addBOM) => {
    expect(await read(iconv.encode(text, encoding, { addBOM }))).toMatchObject({
      encoding,
      rows: [{ row: 2, id: '0012', name: 'Café “Süd” €' }],
    });
  });

  test.each([
    ['PK\x03\x04\x14\x00', /\.xlsx/],
    [Buffer.from('d0cf11e0a1b11ae1', 'hex'), /\.xls workbook/],
    [iconv.encode(text, 'UTF-32LE', { addBOM: true }), /is not UTF-8/],
    [iconv.encode(text, 'UTF-16LE').subarray(0, -1), /is not UTF-8/],
    ['', /is empty/],
    ['id\n,,\n', /lists no devices/],
  ])('refuses what is no list of devices (%#)', async (file, reason) => {
    await expect(read(file)).rejects.toThrow(reason);
  });
});

describe('layouts', () => {
  test.each([
    ['semicolons', 'name;id\nHall, east;a1\nRoof;b2'],
    ['tabs', 'name\tid\n\ta1\nRoof\tb2\n'],
    ['a sep line', 'sep=;\r\nid;name\r\na1;x\r\nb2;y\r\n'],
    ['CR alone', 'id\ra1\rb2\r'],
    ['mixed line ends', 'id\r\na1\nb2\r\x1a'],
    ['title rows', 'Devices;;\n"Batch 7, week 3";;\n;;\nID;Name;\na1;x;\nb2;y;'],
    ['blank rows and columns', ',,\n,Device ID,\n,a1,\n,,\n\n,b2,\n,,\n'],
    ['padded cells', ' " Serial No. " , NAME \n "A1" , x\n\u00a0b2\u200b,y'],
    ['no header', 'a1\nb2\n'],
    ['no header, in a later column', ';a1;\n;b2;\n'],
    ['text guards', 'id\n="a1"\n"=""b2"""\n'],
  ])('reads %s', async (_, file) => {
    expect(await idsIn(file)).toEqual(['a1', 'b2']);
  });

  test('says which columns it used', async () => {
    const file = await read('Stock list\n\nSerial;MAC address;Tags;Notes\ns1;0011.22aa.bbcc;B, a;');
    expect(file).toMatchObject({
      delimiter: ';',
      headerRow: 3,
      rows: [{ row: 4, id: '001122aabbcc', tags: ['a', 'b'], fleet: 'default', name: null }],
      columns: [
        { letter: 'A', heading: 'Serial', usedAs: null },
        { letter: 'B', usedAs: 'id' },
        { letter: 'C', usedAs: 'tags' },
        { letter: 'D', usedAs: null },
      ],
    });
  });

  test('takes ids from the column that it is told to', async () => {
    expect(await idsIn('id,Board\n1,a1', { idColumn: 'board' })).toEqual(['a1']);
  });

  test('numbers rows as a spreadsheet does', async () => {
    const { problems } = await read('sep=,\nid,name\n\na1,"two\nlines"\nb 2,x');
    expect(problems).toMatchObject([{ row: 4, field: 'id' }]);
  });

  test.each([
    ['a1,Hall\nb2,Roof', /Row 1 has several columns/],
    ['id,name,ID\na1,x,b2', /columns A and C the same heading/],
    ['id,name\na1,x\nb2,"open\nc3,y', /Row 3 has a quotation mark/],
    [`id\n${'\n'.repeat(100_000)}a1`, /limit of 100000 rows/],
    [`id\n${'a\n'.repeat(MAX_IMPORT_DEVICES + 1)}`, /at most 20000/],
  ])(
    'refuses a file that it would have to guess at, or that is too long (%#)',
    async (file, reason) => {
      await expect(read(file)).rejects.toThrow(reason);
    },
  );

  test('ignores any number of empty rows at the end', async () => {
    expect(await idsIn(`id,name\na1,\n${',\n'.repeat(1_000_000)}`)).toEqual(['a1']);
  });
});

describe('ids', () => {
  test.each([
    '00:11:22:AA:BB:0C',
    '00-11-22-aa-bb-0c',
    '00–11–22–aa–bb–0c',
    '0011.22aa.bb0c',
    '001122-AABB0C',
    '00 11 22 aa bb 0c',
    '0:11:22:aa:bb:c',
    '001122AABB0C',
  ])('reads the MAC address %s', async (spelling) => {
    expect(await idsIn(`MAC\n${spelling}`)).toEqual(['001122aabb0c']);
  });

  test('reads full-width letters in ids, fleets and tags', async () => {
    const { rows } = await read('id,fleet,tags\nａ１,ｙａｒｄ,ｂ，ｃ');
    expect(rows).toMatchObject([{ id: 'a1', fleet: 'yard', tags: ['b', 'c'] }]);
  });

  test('keeps leading zeros', async () => {
    expect(await idsIn(`id\n0012\n="0013"\n'0014\n12`)).toEqual(['0012', '0013', '0014', '12']);
  });

  test('takes a guarded number among MAC addresses as it is', async () => {
    expect(await idsIn("id\n001122aabbcc\n'1122334455")).toEqual(['001122aabbcc', '1122334455']);
  });

  test.each([
    ['id\na1\n1.12233E+11', 3, /rounded.*format the column as text/],
    ['id;name\n1,12233E+11;x', 2, /rounded/],
    ['id\n"112,233,445,566"', 2, /formatted as a number/],
    ['MAC\n1122334455', 2, /lost its leading zeros/],
    ['id\n00:11:22:aa:bb:cc\n1122334455', 3, /lost its leading zeros/],
    ['MAC\n00-11-22-aa-bb', 2, /not a MAC address/],
    ['id,name\n,Roof', 2, /is empty/],
    ['id\na1\nid\nb2', 3, /heading/],
    ['id,name\na1,x\nTotal,1', 3, /total/],
    ['boards\na1\nb2', 1, /may be a heading/],
    ['id,name\na1,Hall, east', 2, /column C has no heading/],
    ['id\n00:11:22:AA:BB:CC\n0011.22aa.bbcc', 3, /same device as row 2/],
  ])('names the row and the cause in %j', async (file, row, reason) => {
    const { problems } = await read(file);
    expect(problems).toMatchObject([{ row, message: expect.stringMatching(reason) }]);
  });
});
