import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { stringify } from 'csv-stringify';
import type { Response } from 'express';

export type CsvRow = (string | number | null)[];

const STARTS_FORMULA = /^[=+\-@\t\r＝＋－＠]/;
const PLAIN_NUMBER = /^-?\d+(\.\d+)?$/;

/** Keeps a spreadsheet from running text as a formula. A negative amount stays a number. */
function asInertText(cell: string): string {
  return STARTS_FORMULA.test(cell) && !PLAIN_NUMBER.test(cell) ? `'${cell}` : cell;
}

export async function sendCsv(
  response: Response,
  file: { name: string; header: string[]; rows: Iterable<CsvRow> | AsyncIterable<CsvRow> },
): Promise<void> {
  response.attachment(file.name);
  const encoder = stringify({
    // Without the mark, Excel reads UTF-8 as the system's code page.
    bom: true,
    header: true,
    columns: file.header,
    record_delimiter: 'windows',
    cast: { string: asInertText },
  });
  await pipeline(Readable.from(file.rows), encoder, response);
}
