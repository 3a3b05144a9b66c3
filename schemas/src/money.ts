import { z } from 'zod';

const DECIMAL_RULE =
  'must be a decimal string such as "0.25", not negative, with at most 12 decimals';

/** A price or a quantity in a request. */
export const decimal = z
  .string({ error: (issue) => (issue.input === undefined ? 'is required' : DECIMAL_RULE) })
  .regex(/^\d{1,20}(\.\d{1,12})?$/, { error: DECIMAL_RULE, abort: true });

/** An amount in an answer, written with exactly its currency's digits. */
export const amount = z.string().regex(/^-?\d+(\.\d+)?$/);

/** A decimal as a whole number of its smallest step, to compare decimals exactly. */
export function comparable(text: string): bigint {
  const [whole = '', fraction = ''] = text.split('.');
  return BigInt(whole + fraction.padEnd(12, '0'));
}

// From ISO 4217. Intl follows everyday custom instead, and changes from one Node to the next.
const WITHOUT_DIGITS = 'BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF'.split(' ');
const WITH_THREE_DIGITS = 'BHD IQD JOD KWD LYD OMR TND'.split(' ');

/** How many digits follow the point in an amount of this currency. */
export function minorDigits(currency: string): 0 | 2 | 3 {
  if (WITHOUT_DIGITS.includes(currency)) return 0;
  return WITH_THREE_DIGITS.includes(currency) ? 3 : 2;
}
