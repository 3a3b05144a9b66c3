// Reads a sensor's recording from a CSV file. docs/sensors.md gives the format.
import { decode } from '@sublet/api/fleet/import/decode';
import {
  readRows,
  rowRefusal,
  sampleRows,
  type SheetRow,
  takeSepLine,
} from '@sublet/api/fleet/import/sheet';
import { DAY_MS, SECOND_MS } from '@sublet/schemas/durations';
import { StackError } from '../system/errors.ts';
import { type Cell, millisecondsOf, numberReader, quoted } from './recording-cells.ts';

export interface Recording {
  name: string;
  unit: string;
  /** Then it starts again. */
  lengthMs: number;
  /** In the order of time, from zero. Null stands for a reading that failed. */
  rows: { atMs: number; thousandths: number | null }[];
}

interface Layout {
  delimiter: string;
  header: SheetRow;
  value: number;
  time: number | undefined;
}

/** A lone column gets the first, which is no part of any number. */
const DELIMITERS = ['\t', ';', '|', ','];
const MAX_SPAN_DAYS = 20;
const MAX_THOUSANDTHS = 2 ** 31 - 1;
const MAX_UNIT_CHARACTERS = 16;
const GAP = /^(|nan|na|n\/a|#n\/a|null)$/i;

const TIME_HEADING = /^(time|timestamp|datetime|date|elapsed|seconds|milliseconds|ms)(s|ms)?$/;
const MS_PER_TIME_UNIT = new Map([
  ...['ms', 'milliseconds'].map((unit) => [unit, 1] as const),
  ...['s', 'sec', 'seconds'].map((unit) => [unit, SECOND_MS] as const),
  ...['min', 'minutes'].map((unit) => [unit, 60 * SECOND_MS] as const),
]);
/** Unix time passed this in 1973 if it counts milliseconds, and will not if it counts seconds. */
const LEAST_UNIX_MS = 1e11;
const LEAST_UNIX_SECONDS = 1e9;

/** "Air temperature (°C)" has the word "airtemperature" and the unit "°C". */
function splitHeading(typed: string) {
  const heading = typed.normalize('NFKC');
  const [, label = heading, unit = ''] = /^(.*)[([]([^()[\]]*)[)\]]$/s.exec(heading) ?? [];
  return { word: label.toLowerCase().replace(/[^\p{L}\p{N}]/gu, ''), unit: unit.trim() };
}

function asHeader(header: SheetRow, delimiter: string, sensor: string): Layout | undefined {
  const words = header.cells.map((cell) => splitHeading(cell).word);
  const columnsWhere = (fits: (word: string) => boolean) =>
    words.flatMap((word, index) => (fits(word) ? [index] : []));

  const times = columnsWhere((word) => TIME_HEADING.test(word));
  const values = [
    columnsWhere((word) => word !== '' && word === splitHeading(sensor).word),
    columnsWhere((word) => word === 'value'),
    times.length > 0 ? columnsWhere((word) => word !== '' && !TIME_HEADING.test(word)) : [],
  ].find((columns) => columns.length > 0);
  const [value, ...rivals] = values ?? [];
  if (value === undefined || rivals.length > 0 || times.length > 1) return undefined;
  // Another column might be the time, under a heading that is not known here.
  if (times.length === 0 && words.filter(Boolean).length > 1) return undefined;
  return { delimiter, header, value, time: times[0] };
}

function findLayout(text: string, delimiters: string[], sensor: string): Layout {
  const layouts = delimiters.flatMap((delimiter) =>
    sampleRows(text, delimiter).flatMap((row) => asHeader(row, delimiter, sensor) ?? []),
  );
  // A title can pass for the header of a lone column.
  const layout = layouts.find(({ time }) => time !== undefined) ?? layouts[0];
  if (layout) return layout;
  throw new StackError(
    `It needs a header with one column "time" and one column "${sensor}" or "value".`,
  );
}

function cellsIn(rows: SheetRow[], column: number): Cell[] {
  return rows.map(({ number, cells }) => ({ row: number, text: cells[column] ?? '' }));
}

/** NaN if the number could mean several things, such as a spreadsheet's count of days. */
function scaleTime(number: number, heading: string, row: number): number {
  if (number >= LEAST_UNIX_MS) return number;
  const { word, unit } = splitHeading(heading);
  const stated = unit.toLowerCase() || /(ms|(milli)?seconds|s)$/.exec(word)?.[0];
  if (stated === undefined) {
    const isElapsed = ['time', 'elapsed'].includes(word);
    return isElapsed || number >= LEAST_UNIX_SECONDS ? number * SECOND_MS : NaN;
  }
  const unitMs = MS_PER_TIME_UNIT.get(stated);
  if (unitMs) return number * unitMs;
  throw rowRefusal(row, `counts time in ${quoted(unit)}; use ms, s or min`);
}

function readTimes(rows: SheetRow[], { time, header, delimiter }: Layout): number[] {
  if (time === undefined) return rows.map((_row, index) => index * SECOND_MS);
  const cells = cellsIn(rows, time);
  const numberIn = numberReader(cells, delimiter);
  const heading = header.cells[time] ?? '';

  let firstMs: number | undefined;
  let previousMs = -1;
  return cells.map(({ row, text }) => {
    const number = numberIn(text);
    const givenMs = Number.isNaN(number) ? millisecondsOf(text) : scaleTime(number, heading, row);
    if (!Number.isFinite(givenMs)) {
      const forms = 'seconds under the heading "time", 13:05:00 or 2026-01-31 13:05:00';
      throw rowRefusal(row, `has the time ${quoted(text)}; write ${forms}`);
    }
    firstMs ??= givenMs;
    const atMs = Math.round(givenMs - firstMs);
    if (atMs <= previousMs) {
      throw rowRefusal(row, `has the time ${quoted(text)}, which is not after the row before`);
    }
    if (atMs > MAX_SPAN_DAYS * DAY_MS) {
      throw rowRefusal(row, `is over ${MAX_SPAN_DAYS} days after the first`);
    }
    previousMs = atMs;
    return atMs;
  });
}

function readValues(rows: SheetRow[], { value, delimiter }: Layout): (number | null)[] {
  const cells = cellsIn(rows, value);
  const numberIn = numberReader(cells, delimiter);
  return cells.map(({ row, text }) => {
    if (GAP.test(text)) return null;
    const thousandths = Math.round(numberIn(text) * 1000);
    if (Math.abs(thousandths) <= MAX_THOUSANDTHS) return thousandths;
    const cause = Number.isNaN(thousandths)
      ? 'is not a number like the others'
      : `is beyond ±${MAX_THOUSANDTHS / 1000}`;
    throw rowRefusal(row, `has the value ${quoted(text)}, which ${cause}`);
  });
}

/** An unquoted decimal comma would otherwise lose its decimals in silence. */
function requireNoExtraCells(rows: SheetRow[], header: SheetRow): void {
  const width = header.cells.findLastIndex(Boolean) + 1;
  const wide = rows.find(({ cells }) => cells.slice(width).some(Boolean));
  if (wide) throw rowRefusal(wide.number, 'has more cells than the header');
}

export async function parseRecording(name: string, bytes: Buffer): Promise<Recording> {
  const { body, delimiter } = takeSepLine(decode(bytes).text);
  const layout = findLayout(body, delimiter ? [delimiter] : DELIMITERS, name);
  const { header } = layout;
  const rows = (await readRows(body, layout.delimiter)).filter((row) => row.number > header.number);
  requireNoExtraCells(rows, header);

  const times = readTimes(rows, layout);
  const values = readValues(rows, layout);
  if (values.every((value) => value === null)) throw new StackError('It has no readings.');

  // The last row lasts as long as the one before it.
  const lastMs = times.at(-1) ?? 0;
  const lengthMs = lastMs + (lastMs - (times.at(-2) ?? -SECOND_MS));
  const { unit } = splitHeading(header.cells[layout.value] ?? '');
  const asciiUnit = unit.replaceAll('\u03bc', 'u').replace(/[^ -~]/g, '');
  return {
    name,
    unit: asciiUnit.slice(0, MAX_UNIT_CHARACTERS) || 'unknown',
    lengthMs,
    rows: times.map((atMs, index) => ({ atMs, thousandths: values[index] ?? null })),
  };
}
