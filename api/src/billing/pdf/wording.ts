import type { DocumentKind } from '../tables.ts';

export const TITLES: Record<DocumentKind, string> = {
  invoice: 'Invoice',
  credit_note: 'Credit note',
};

const dates = new Intl.DateTimeFormat('en-GB', { dateStyle: 'long', timeZone: 'UTC' });

/** Such as "31 January 2027". */
export function dateInWords(instant: Date): string {
  return dates.format(instant);
}

/** Puts commas between the thousands of a decimal string, which never becomes a number. */
export function grouped(decimal: string): string {
  return decimal.replace(/\d+/, (whole) => whole.replaceAll(/\B(?=(\d{3})+$)/g, ','));
}

export function money(amount: string, currency: string): string {
  return `${grouped(amount)} ${currency}`;
}
