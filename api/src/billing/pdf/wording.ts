import type { DocumentKind } from '../tables.ts';
import type { IssuedDocument } from '../invoices/issued.ts';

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

/** Such as "Invoice INV-000001". */
export function nameOf({ kind, number }: IssuedDocument): string {
  return `${TITLES[kind]} ${number}`;
}

export function asksForPayment({ kind, voided_at, document }: IssuedDocument): boolean {
  return kind === 'invoice' && voided_at === null && /[1-9]/.test(document.total);
}
