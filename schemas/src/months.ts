import { z } from 'zod';

/** A calendar month in UTC, as `YYYY-MM`. Months sort as text. */
export const month = z
  .string()
  .regex(/^2[01]\d\d-(0[1-9]|1[0-2])$/, 'must be a month from 2000 on, such as 2027-01');

export const FIRST_MONTH = '2000-01';

export function monthOf(instant: Date): string {
  return instant.toISOString().slice(0, 7);
}

export function startOfMonth(name: string): Date {
  return new Date(`${name}-01T00:00:00Z`);
}

export function addMonths(name: string, count: number): string {
  const start = startOfMonth(name);
  start.setUTCMonth(start.getUTCMonth() + count);
  return monthOf(start);
}

/** The first instant after the month. */
export function endOfMonth(name: string): Date {
  return startOfMonth(addMonths(name, 1));
}

export function monthsFromTo(first: string, last: string): string[] {
  const months: string[] = [];
  for (let name = first; name <= last; name = addMonths(name, 1)) months.push(name);
  return months;
}

const inWords = new Intl.DateTimeFormat('en', { month: 'long', year: 'numeric', timeZone: 'UTC' });

/** Such as "January 2027". */
export function monthInWords(name: string): string {
  return inWords.format(startOfMonth(name));
}
