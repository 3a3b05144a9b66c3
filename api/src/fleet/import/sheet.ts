import { pipeline } from 'node:stream/promises';
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { CsvError, type Options, parse } from 'csv-parse';
import { parse as parseNow } from 'csv-parse/sync';
import { Problem } from '../../platform/http/problem.ts';

export const MAX_SHEET_ROWS = 100_000;
export const MAX_SHEET_COLUMNS = 256;

const SAMPLE_LINES = 100;
const SAMPLE_CHARACTERS = 64 * 1024;
const CHUNK_BYTES = 2048;

const INVISIBLE = /[\u00ad\u200b\u200e\u200f\u2060\ufeff]/g;
const BLANK_OR_END_OF_FILE = ' \t\r\n,;|\x1a';

/** A row that is not blank. */
export interface SheetRow {
  /** As a spreadsheet shows it: blank rows count, and a cell's line breaks do not. */
  number: number;
  cells: string[];
  /** With the spaces that are inside quotes, for where they count. */
  asTyped: string[];
}

export function rowRefusal(row: number, message: string): Problem {
  return new Problem(422, `Row ${row} ${message}.`, [{ field: 'file', row, message }]);
}

/** Excel's `sep=;` line names the delimiter, and is not one of the sheet's rows. */
export function takeSepLine(text: string): { body: string; delimiter: string | undefined } {
  const line = /^"?sep=([^\r\n"])"?[\t ,;]*(?:\r\n|\r|\n)/i.exec(text);
  return { body: text.slice(line?.[0].length ?? 0), delimiter: line?.[1] };
}

/** A formatted sheet can be saved with a million empty rows at its end. */
function withoutBlankEnd(text: string): string {
  let end = text.length;
  while (end > 0 && BLANK_OR_END_OF_FILE.includes(text.charAt(end - 1))) end -= 1;
  return text.slice(0, end);
}

/** Parser options that gather rows as they come, so that a fault keeps the ones before it. */
function gatherRows(delimiter: string) {
  const rows: SheetRow[] = [];
  let number = 0;

  function take(record: string[]): null {
    number += 1;
    if (number > MAX_SHEET_ROWS) {
      throw rowRefusal(number, `is past the limit of ${MAX_SHEET_ROWS} rows, blank ones included`);
    }
    if (record.slice(MAX_SHEET_COLUMNS).some((cell) => cell !== '')) {
      throw rowRefusal(number, `has over ${MAX_SHEET_COLUMNS} columns`);
    }
    const asTyped = record.slice(0, MAX_SHEET_COLUMNS).map((cell) => cell.replace(INVISIBLE, ''));
    const cells = asTyped.map((cell) => cell.trim());
    if (cells.some((cell) => cell !== '')) rows.push({ number, cells, asTyped });
    return null;
  }

  const options: Options = {
    delimiter,
    record_delimiter: ['\r\n', '\n', '\r'],
    relax_column_count: true,
    // For ="0012", and for an inch mark in a cell that was typed by hand.
    relax_quotes: true,
    trim: true,
    on_record: take,
  };
  return { options, rows, currentRow: () => number + 1 };
}

/** The first rows, or as many of them as make sense with this delimiter. */
export function sampleRows(text: string, delimiter: string): SheetRow[] {
  const { options, rows } = gatherRows(delimiter);
  try {
    parseNow(text.slice(0, SAMPLE_CHARACTERS), { ...options, to_line: SAMPLE_LINES });
  } catch (error) {
    if (!(error instanceof CsvError || error instanceof Problem)) throw error;
  }
  return rows;
}

async function* inChunks(bytes: Buffer): AsyncIterable<Buffer> {
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
    yield bytes.subarray(start, start + CHUNK_BYTES);
    await yieldToOthers();
  }
}

export async function readRows(text: string, delimiter: string): Promise<SheetRow[]> {
  const { options, rows, currentRow } = gatherRows(delimiter);
  try {
    await pipeline(inChunks(Buffer.from(withoutBlankEnd(text))), parse(options).resume());
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw rowRefusal(currentRow(), 'has a quotation mark that is not closed where its cell ends');
  }
  return rows;
}
