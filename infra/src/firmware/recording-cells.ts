// The numbers and times of a recording, as loggers and spreadsheets write them.
import { rowRefusal } from '@sublet/api/fleet/import/sheet';
import { z } from 'zod';

export interface Cell {
  row: number;
  text: string;
}

const POINT_DECIMAL = /^[+-]?((\d{1,3}(,\d{3})+|\d+)(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const COMMA_DECIMAL = /^[+-]?((\d{1,3}(\.\d{3})+|\d+)(,\d*)?|,\d+)(e[+-]?\d+)?$/i;
const EITHER_WAY = /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/;
const CLOCK = /^(\d{1,3}):([0-5]\d):([0-5]\d(?:\.\d+)?)$/;
const isoTime = z.iso.datetime({ local: true, offset: true });

export const quoted = (text: string) => JSON.stringify(text.slice(0, 40));

/** With a plain minus, and without the spaces or apostrophes that group digits. */
const plain = (text: string) => text.replace('\u2212', '-').replace(/(?<=\d)[\s'](?=\d{3})/g, '');

/** A column shows its decimal mark by a number that can be read in only one way. */
function hasDecimalComma(cells: Cell[], delimiter: string): boolean {
  const telling = cells.find(({ text }) => {
    const number = plain(text);
    return !EITHER_WAY.test(number) && POINT_DECIMAL.test(number) !== COMMA_DECIMAL.test(number);
  });
  if (telling) return COMMA_DECIMAL.test(plain(telling.text));

  // Semicolons come from places where a point groups thousands.
  const unclear = cells.find(
    ({ text }) => EITHER_WAY.test(plain(text)) && (text.includes(',') || delimiter === ';'),
  );
  if (!unclear) return false;
  throw rowRefusal(
    unclear.row,
    `has ${quoted(unclear.text)}, which could have thousands or decimals; write it with a fourth decimal, or without the separator`,
  );
}

/** Gives a reader for this column's numbers. It gives NaN for anything else. */
export function numberReader(cells: Cell[], delimiter: string): (text: string) => number {
  const hasComma = hasDecimalComma(cells, delimiter);
  return (text) => {
    const number = plain(text);
    if (!(hasComma ? COMMA_DECIMAL : POINT_DECIMAL).test(number)) return NaN;
    if (hasComma) return Number(number.replaceAll('.', '').replace(',', '.'));
    return Number(number.replaceAll(',', ''));
  };
}

/** Of a time on a clock, or an ISO 8601 date and time. NaN for anything else. */
export function millisecondsOf(text: string): number {
  const [, hours, minutes, seconds] = CLOCK.exec(text) ?? [];
  if (hours) return ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000;

  const iso = text.replace(' ', 'T').replaceAll('/', '-');
  if (!isoTime.safeParse(iso).success) return NaN;
  // Only the differences count, and this machine's summer time must not change them.
  return Date.parse(/(Z|[+-]\d\d:\d\d)$/.test(iso) ? iso : `${iso}Z`);
}
