// Amounts are decimal strings from end to end. Intl formats such a string digit for digit.

const STEP_DIGITS = 12;
const NAMED_PER: Record<string, string | undefined> = {
  '1000': 'thousand',
  '1000000': 'million',
  '1000000000': 'billion',
};

const formatters = new Map<string, Intl.NumberFormat>();

function decimalsOf(decimal: string): number {
  return decimal.split('.')[1]?.length ?? 0;
}

function write(decimal: string, decimals: number, currency?: string): string {
  const key = `${decimals} ${currency}`;
  const formatter =
    formatters.get(key) ??
    new Intl.NumberFormat('en', {
      ...(currency && { style: 'currency', currency }),
      minimumFractionDigits: decimals,
      maximumFractionDigits: decimals,
    });
  formatters.set(key, formatter);
  return formatter.format(decimal as Intl.StringNumericLiteral).replace('-', '−');
}

/** With the digits that the API gave, which are the currency's. */
export function formatMoney(amount: string, currency: string): string {
  return write(amount, decimalsOf(amount), currency);
}

/** Grouped, and never rounded. */
export function formatDecimal(decimal: string): string {
  return write(decimal, decimalsOf(decimal));
}

/** Such as "€0.004 per million". A price keeps all its digits, and has at least the currency's. */
export function formatUnitPrice(unitPrice: string, currency: string, per = '1'): string {
  const usual = new Intl.NumberFormat('en', { style: 'currency', currency }).resolvedOptions();
  const decimals = Math.max(decimalsOf(unitPrice), usual.minimumFractionDigits ?? 0);
  const price = write(unitPrice, decimals, currency);
  return per === '1' ? price : `${price} per ${NAMED_PER[per] ?? formatDecimal(per)}`;
}

/** A decimal as a whole number of 10^-12, to compare it or to take a share of it. */
export function scaled(decimal: string): bigint {
  const [whole = '', fraction = ''] = decimal.split('.');
  return BigInt(whole + fraction.padEnd(STEP_DIGITS, '0'));
}

export function isZero(decimal: string): boolean {
  return scaled(decimal) === 0n;
}

export function negated(amount: string): string {
  if (isZero(amount)) return amount;
  return amount.startsWith('-') ? amount.slice(1) : `-${amount}`;
}

/** Adds amounts of one currency exactly. */
export function sumAmounts(amounts: string[]): string {
  const decimals = Math.max(0, ...amounts.map(decimalsOf));
  const total = amounts.reduce((sum, amount) => sum + scaled(amount), 0n);
  const figures = String(total < 0n ? -total : total).padStart(STEP_DIGITS + 1, '0');
  const whole = (total < 0n ? '-' : '') + figures.slice(0, -STEP_DIGITS);
  return decimals === 0 ? whole : `${whole}.${figures.slice(-STEP_DIGITS).slice(0, decimals)}`;
}
