import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { MINUTE_MS } from '@sublet/schemas/durations';
import { stringify } from 'csv-stringify';
import type { Response } from 'express';
import { Places } from './places.ts';
import { Problem } from './problem.ts';

export type CsvRow = (string | number | null)[];

// A download may hold a database connection for as long as its reader takes.
const MAX_DOWNLOADS = 6;
const STALL_TIMEOUT_MS = MINUTE_MS;
const MAX_LISTENERS = 20;
let downloads = 0;
const tenantDownloads = new Places(2, "of this tenant's downloads");

const STARTS_FORMULA = /^[=+\-@\t\r＝＋－＠]/;
const PLAIN_NUMBER = /^-?\d+(\.\d+)?$/;

/** Keeps a spreadsheet from running text as a formula. A negative amount stays a number. */
function asInertText(cell: string): string {
  return STARTS_FORMULA.test(cell) && !PLAIN_NUMBER.test(cell) ? `'${cell}` : cell;
}

export async function sendCsv(
  response: Response,
  file: {
    name: string;
    header: string[];
    rows: Iterable<CsvRow> | AsyncIterable<CsvRow>;
    /** The tenant that asks, if one does. */
    tenantId?: string | null;
    /** For programs rather than spreadsheets: no byte order mark. */
    isForPrograms?: boolean;
  },
): Promise<void> {
  if (downloads >= MAX_DOWNLOADS) {
    throw new Problem(429, `${MAX_DOWNLOADS} downloads are under way. Try again shortly.`);
  }
  const freePlace = file.tenantId ? tenantDownloads.take(file.tenantId) : undefined;
  response.attachment(file.name).setTimeout(STALL_TIMEOUT_MS);
  // A pipeline adds enough listeners of its own for Node to suspect a leak.
  response.setMaxListeners(MAX_LISTENERS);
  const encoder = stringify({
    // Without the mark, Excel reads UTF-8 as the system's code page.
    bom: !file.isForPrograms,
    header: true,
    columns: file.header,
    record_delimiter: 'windows',
    cast: { string: asInertText },
  });
  downloads += 1;
  try {
    await pipeline(Readable.from(file.rows), encoder, response);
  } finally {
    downloads -= 1;
    freePlace?.();
  }
}
