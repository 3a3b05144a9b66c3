import type { ImportColumn } from '@sublet/schemas/http/device-import';
import { invalidField } from '../../platform/http/problem.ts';
import { rowRefusal, sampleRows, type SheetRow } from './sheet.ts';

export type Field = NonNullable<ImportColumn['usedAs']>;

/** Where things are in a file. */
export interface Layout {
  delimiter: string;
  header: SheetRow | undefined;
  columnOf: { id: number } & Partial<Record<Field, number>>;
}

const DELIMITERS = [',', ';', '\t', '|'];

const MAC_HEADINGS = [
  'macaddress',
  'mac',
  'macaddr',
  'macid',
  'macs',
  'macaddresses',
  'macadresse',
  'adressemac',
  'devicemac',
  'devicemacaddress',
  'basemac',
  'wifimac',
];
const SERIAL_HEADINGS = ['serial', 'serialnumber', 'serialno', 'serials', 'sn', 'seriennummer'];

/** As `simplify` leaves them. Where a file has several for one field, the earliest here wins. */
const HEADINGS: Record<Field, string[]> = {
  id: [
    'deviceid',
    'id',
    'deviceids',
    'ids',
    'identifier',
    ...MAC_HEADINGS,
    ...SERIAL_HEADINGS,
    'chipid',
    'hardwareid',
    'device',
    'devices',
  ],
  name: ['name', 'devicename', 'displayname', 'label'],
  fleet: ['fleet', 'fleetid'],
  tags: ['tags', 'tag'],
};

/** "MAC address (required)" and "mac_address" are one heading. */
function simplify(heading: string): string {
  return heading
    .normalize('NFKC')
    .toLowerCase()
    .replace(/\([^()]*\)$/, '')
    .replace(/[^\p{L}\p{N}]/gu, '');
}

export function isIdHeading(text: string): boolean {
  return HEADINGS.id.includes(simplify(text));
}

export function isMacHeading(text: string): boolean {
  return MAC_HEADINGS.includes(simplify(text));
}

function asHeader(
  header: SheetRow,
  delimiter: string,
  idColumn: string | undefined,
): Layout | undefined {
  const headings = header.cells.map(simplify);
  const find = (names: string[]) =>
    names.map((name) => headings.indexOf(name)).find((index) => index >= 0);

  const id = find(idColumn === undefined ? HEADINGS.id : [simplify(idColumn)]);
  if (id === undefined) return undefined;

  const columnOf: Layout['columnOf'] = { id };
  for (const field of ['name', 'fleet', 'tags'] as const) {
    const index = find(HEADINGS[field]);
    if (index !== undefined && index !== id) columnOf[field] = index;
  }
  return { delimiter, header, columnOf };
}

function filledColumns(rows: SheetRow[]): number[] {
  const filled = new Set<number>();
  for (const { cells } of rows) {
    cells.forEach((cell, index) => {
      if (cell !== '') filled.add(index);
    });
  }
  return [...filled];
}

/** A title such as "Devices" can pass for a header, but the real one knows and has more columns. */
function byLikeliestHeader(a: Layout, b: Layout): number {
  const known = (layout: Layout) => Object.keys(layout.columnOf).length;
  const filled = (layout: Layout) => layout.header?.cells.filter(Boolean).length ?? 0;
  const width = (layout: Layout) => layout.header?.cells.length ?? 0;
  return known(b) - known(a) || filled(b) - filled(a) || width(b) - width(a);
}

function checkHeadingsDiffer(header: SheetRow | undefined, columns: number[]): void {
  if (!header) return;
  const headings = header.cells.map(simplify);
  for (const index of columns) {
    const twin = headings.lastIndexOf(headings[index] ?? '');
    if (twin !== index) {
      const letters = `${columnLetter(index)} and ${columnLetter(twin)}`;
      throw rowRefusal(header.number, `gives columns ${letters} the same heading; rename one`);
    }
  }
}

export function findLayout(text: string, given: { delimiter?: string; idColumn?: string }): Layout {
  const delimiters = given.delimiter ? [given.delimiter] : DELIMITERS;
  const samples = delimiters.map((delimiter) => ({ delimiter, rows: sampleRows(text, delimiter) }));

  const [headed] = samples
    .flatMap(({ delimiter, rows }) =>
      rows.flatMap((row) => asHeader(row, delimiter, given.idColumn) ?? []),
    )
    .sort(byLikeliestHeader);
  if (headed) {
    checkHeadingsDiffer(headed.header, Object.values(headed.columnOf));
    return headed;
  }
  if (given.idColumn !== undefined) {
    throw invalidField('idColumn', `no column is headed "${given.idColumn}"`);
  }

  const widest = samples.reduce((best, sample) =>
    cellCount(sample.rows) > cellCount(best.rows) ? sample : best,
  );
  const [id = 0, ...others] = filledColumns(widest.rows);
  if (others.length > 0) {
    const message = 'has several columns, and none is headed "id", "MAC address" or "serial"';
    throw rowRefusal(
      widest.rows.find((row) => filledColumns([row]).length > 1)?.number ?? 1,
      message,
    );
  }
  return { delimiter: widest.delimiter, header: undefined, columnOf: { id } };
}

/** A column that the import does not read. `names` are as `simplify` leaves them, best first. */
export function findColumn({ header }: Layout, names: string[]): number | undefined {
  const headings = header?.cells.map(simplify) ?? [];
  const column = names.map((name) => headings.indexOf(name)).find((index) => index >= 0);
  if (column !== undefined) checkHeadingsDiffer(header, [column]);
  return column;
}

function cellCount(rows: SheetRow[]): number {
  return rows.reduce((count, row) => count + row.cells.length, 0);
}

export function columnLetter(index: number): string {
  const letter = String.fromCharCode(65 + (index % 26));
  return index < 26 ? letter : columnLetter(Math.floor(index / 26) - 1) + letter;
}

/** Every column that holds anything, and what became of it. */
export function describeColumns({ header, columnOf }: Layout, rows: SheetRow[]): ImportColumn[] {
  const fields = Object.keys(HEADINGS) as Field[];
  return filledColumns(header ? [header, ...rows] : rows)
    .sort((a, b) => a - b)
    .map((index) => ({
      letter: columnLetter(index),
      heading: header?.cells[index] || null,
      usedAs: fields.find((field) => columnOf[field] === index) ?? null,
    }));
}
