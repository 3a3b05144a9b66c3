import { setImmediate as yieldToOthers } from 'node:timers/promises';
import type { FieldError } from '@sublet/schemas/http/common';
import {
  type ImportPreview,
  type ImportQuery,
  MAX_IMPORT_DEVICES,
  splitTags,
} from '@sublet/schemas/http/device-import';
import { MAX_TAGS, tagList } from '@sublet/schemas/http/devices';
import { DEFAULT_FLEET } from '@sublet/schemas/http/fleets';
import { displayName } from '@sublet/schemas/http/listing';
import { id as idSchema } from '@sublet/schemas/ids';
import type { z } from 'zod';
import { invalidField } from '../../platform/http/problem.ts';
import { areMacs, type IdKind, idText, quote, readId, unguard } from './cells.ts';
import { decode } from './decode.ts';
import {
  columnLetter,
  describeColumns,
  type Field,
  findLayout,
  isMacHeading,
  type Layout,
} from './layout.ts';
import { readRows, type SheetRow, takeSepLine } from './sheet.ts';

const ROWS_BETWEEN_YIELDS = 500;

export type DeviceRow = ImportPreview['rows'][number];

/** A file as read, with all of its good rows. Nothing here has been compared with the database. */
export type DeviceFile = Omit<ImportPreview, 'validCount'>;

function idKindOf({ header, columnOf }: Layout, rows: SheetRow[]): IdKind {
  if (isMacHeading(header?.cells[columnOf.id] ?? '')) return 'headed-mac';
  return areMacs(rows.map((row) => row.cells[columnOf.id] ?? '')) ? 'mostly-mac' : 'any';
}

/** An unquoted delimiter in a cell pushes the rest of the row under the wrong headings. */
function strayCell({ header, columnOf }: Layout, { cells }: SheetRow): string | undefined {
  const isStray = (index: number) =>
    header ? index >= header.cells.length : index !== columnOf.id;
  const index = cells.findIndex((cell, at) => cell !== '' && isStray(at));
  if (index < 0) return undefined;
  return `column ${columnLetter(index)} has no heading; add one, or put quotes around a cell that holds the delimiter`;
}

/** With no header, a lone word above a column of numbered ids is more likely a heading. */
function unknownHeading({ header, columnOf }: Layout, rows: SheetRow[]): FieldError[] {
  const [first, ...rest] = rows;
  if (header || !first || rest.length === 0) return [];

  const idOf = (row: SheetRow) => row.cells[columnOf.id] ?? '';
  const isNumbered = (row: SheetRow) => /\d/.test(idOf(row)) || areMacs([idOf(row)]);
  if (isNumbered(first) || !rest.every(isNumbered)) return [];
  const message = `${quote(idOf(first))} may be a heading; change it to "id", or add that heading above it`;
  return [{ row: first.number, field: 'id', message }];
}

function readRow(row: SheetRow, layout: Layout, kind: IdKind, defaults: ImportQuery) {
  const problems: FieldError[] = [];
  const complain = (field: string, message: string) =>
    problems.push({ row: row.number, field, message });
  const cellOf = (field: Field) => row.cells[layout.columnOf[field] ?? -1] ?? '';

  function check<Value>(field: Field, schema: z.ZodType<Value>, value: unknown): Value | undefined {
    const parsed = schema.safeParse(value);
    const [issue] = parsed.error?.issues ?? [];
    if (issue) complain(field, `${quote(cellOf(field))} ${issue.message}`);
    return parsed.data;
  }

  const stray = strayCell(layout, row);
  if (stray) complain('file', stray);

  const read = readId(cellOf('id'), kind);
  if ('fault' in read) complain('id', read.fault);

  const name = unguard(cellOf('name')).replace(/\s+/g, ' ').normalize();
  const fleet = idText(cellOf('fleet')) || (defaults.fleet ?? DEFAULT_FLEET);
  const tags = new Set([...splitTags(idText(cellOf('tags'))), ...(defaults.tags ?? [])]);
  const device: DeviceRow = {
    row: row.number,
    id: 'id' in read ? read.id : '',
    name: name === '' ? null : (check('name', displayName, name) ?? null),
    fleet: check('fleet', idSchema, fleet) ?? '',
    tags: check('tags', tagList, [...tags].slice(0, MAX_TAGS + 1)) ?? [],
  };
  return { device, problems };
}

/** The rows below the header. */
export async function readSheet(bytes: Buffer, idColumn: string | undefined) {
  const { encoding, text } = decode(bytes);
  const { body, delimiter } = takeSepLine(text);
  const layout = findLayout(body, { delimiter, idColumn });
  const headerRow = layout.header?.number ?? null;

  const sheet = (await readRows(body, layout.delimiter)).filter(
    (row) => row.number > (headerRow ?? 0),
  );
  if (sheet.length === 0) throw invalidField('file', 'lists no devices');
  if (sheet.length > MAX_IMPORT_DEVICES) {
    throw invalidField(
      'file',
      `lists ${sheet.length} devices; split it into files of at most ${MAX_IMPORT_DEVICES}`,
    );
  }
  return { encoding, layout, headerRow, sheet };
}

/** Refuses a file that cannot be read at all. Faults in single rows are gathered instead. */
export async function readDeviceFile(
  bytes: Buffer,
  defaults: ImportQuery = {},
): Promise<DeviceFile> {
  const { encoding, layout, headerRow, sheet } = await readSheet(bytes, defaults.idColumn);
  const kind = idKindOf(layout, sheet);
  const problems = unknownHeading(layout, sheet);
  const rows: DeviceRow[] = [];
  const firstRowOf = new Map<string, number>();
  for (const [index, row] of sheet.slice(problems.length).entries()) {
    if (index % ROWS_BETWEEN_YIELDS === 0) await yieldToOthers();
    const { device, problems: faults } = readRow(row, layout, kind, defaults);

    const firstRow = firstRowOf.get(device.id);
    if (firstRow !== undefined) {
      const message = `"${device.id}" is the same device as row ${firstRow}`;
      faults.push({ row: row.number, field: 'id', message });
    } else if (device.id !== '') {
      firstRowOf.set(device.id, row.number);
    }

    problems.push(...faults);
    if (faults.length === 0) rows.push(device);
  }

  const columns = describeColumns(layout, sheet);
  return {
    encoding,
    delimiter: layout.delimiter,
    headerRow,
    columns,
    rows,
    rowCount: sheet.length,
    problems,
  };
}
