import { minorDigits } from '@sublet/schemas/money';
import { invalidField } from '../platform/http/problem.ts';
import { exact, unitsOf, writeRounded } from './rules/exact.ts';

/** Why a decimal is not an amount of this currency, if it is not. */
export function faultOfAmount(decimal: string, currency: string): string | undefined {
  const digits = minorDigits(currency);
  if (exact(writeRounded(exact(decimal), digits)).equals(decimal)) return undefined;
  return digits === 0
    ? `must be a whole number of ${currency}`
    : `must have at most ${digits} decimals in ${currency}`;
}

/** A request's amount in the currency's minor units. It is refused rather than rounded. */
export function readPositiveUnits(field: string, decimal: string, currency: string): bigint {
  const fault = faultOfAmount(decimal, currency);
  if (fault) throw invalidField(field, fault);

  const units = unitsOf(decimal, minorDigits(currency));
  if (units === 0n) throw invalidField(field, 'must be more than zero');
  return units;
}
