import Fraction from 'fraction.js';

/** A ratio of big integers. A month's share of a KiB has no finite decimal, so decimals won't do. */
export type Exact = Fraction;

/** From a decimal such as "0.004", a ratio such as "1/3", or a whole number. */
export function exact(value: string | bigint): Exact {
  return new Fraction(value);
}

export const ZERO = exact(0n);

export function sum(values: Iterable<Exact>): Exact {
  let total = ZERO;
  for (const value of values) total = total.add(value);
  return total;
}

export function sumOfUnits(units: Iterable<bigint>): bigint {
  let total = 0n;
  for (const unit of units) total += unit;
  return total;
}

/** Rounds to whole units of 10^-digits. A half goes away from zero, so a credit mirrors its charge. */
export function toUnits(value: Exact, digits: number): bigint {
  const { s: sign, n: numerator, d: denominator } = value;
  const doubled = 2n * numerator * 10n ** BigInt(digits);
  return sign * ((doubled + denominator) / (2n * denominator));
}

export function unitsOf(decimal: string, digits: number): bigint {
  return toUnits(exact(decimal), digits);
}

export function writeUnits(units: bigint, digits: number): string {
  const sign = units < 0n ? '-' : '';
  const figures = String(units < 0n ? -units : units).padStart(digits + 1, '0');
  if (digits === 0) return sign + figures;
  return `${sign}${figures.slice(0, -digits)}.${figures.slice(-digits)}`;
}

export function writeRounded(value: Exact, digits: number): string {
  return writeUnits(toUnits(value, digits), digits);
}

export const QUANTITY_DIGITS = 6;

/** Quantities are priced exactly, and shown to six places without trailing zeros. */
export function writeQuantity(value: Exact): string {
  return writeRounded(value, QUANTITY_DIGITS).replace(/\.?0+$/, '');
}

/** Shares out whole units by weight, so that they sum exactly. The largest remainders round up. */
export function allocate(units: bigint, weights: readonly Exact[]): bigint[] {
  const whole = sum(weights);
  if (whole.equals(ZERO)) return weights.map((_, position) => (position === 0 ? units : 0n));

  const shares = weights.map((weight) => {
    const ideal = weight.mul(units).div(whole);
    const floor = ideal.floor();
    return { units: toUnits(floor, 0), remainder: ideal.sub(floor) };
  });
  const spare = Number(units - sumOfUnits(shares.map((share) => share.units)));
  const byRemainder = shares.toSorted((a, b) => b.remainder.compare(a.remainder));
  for (const share of byRemainder.slice(0, spare)) share.units += 1n;
  return shares.map((share) => share.units);
}
