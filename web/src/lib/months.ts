// Billing's months are calendar months in UTC, written YYYY-MM. They sort as text.

const inWords = new Intl.DateTimeFormat('en', { month: 'long', year: 'numeric', timeZone: 'UTC' });

function startOf(month: string): Date {
  return new Date(`${month}-01T00:00:00Z`);
}

export function thisMonth(): string {
  return new Date().toISOString().slice(0, 7);
}

export function addMonths(month: string, count: number): string {
  const start = startOf(month);
  start.setUTCMonth(start.getUTCMonth() + count);
  return start.toISOString().slice(0, 7);
}

export function lastMonth(): string {
  return addMonths(thisMonth(), -1);
}

/** Such as "January 2027". */
export function formatMonth(month: string): string {
  return inWords.format(startOf(month));
}

/** Anyone can edit a URL, so a value counts only if it is a month. */
export function parseMonth(text: string | undefined): string | undefined {
  return text !== undefined && /^2[01]\d\d-(0[1-9]|1[0-2])$/.test(text) ? text : undefined;
}
