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
  return writeQuantityUnits(toUnits(value, QUANTITY_DIGITS));
}

export function writeQuantityUnits(units: bigint): string {
  return writeUnits(units, QUANTITY_DIGITS).replace(/\.?0+$/, '');
}

/** Whole numbers in the same ratios. Ratios would be reduced at every step, which is slow. */
function inProportion(values: readonly Exact[]): bigint[] {
  let common = 1n;
  for (const { d } of values) if (common % d !== 0n) common *= d;
  return values.map(({ s, n, d }) => s * n * (common / d));
}

/** Shares out whole units by weight, so that they sum exactly. The largest remainders round up. */
export function allocate(units: bigint, weights: readonly Exact[]): bigint[] {
  const sizes = inProportion(weights);
  const whole = sumOfUnits(sizes);
  if (whole === 0n) return weights.map((_, position) => (position === 0 ? units : 0n));

  const [scaled, divisor] = whole > 0n ? [units, whole] : [-units, -whole];
  const shares = sizes.map((size) => {
    const ideal = size * scaled;
    // Division rounds towards zero, and this must round down.
    const remainder = ((ideal % divisor) + divisor) % divisor;
    return { units: (ideal - remainder) / divisor, remainder };
  });
  const spare = Number(units - sumOfUnits(shares.map((share) => share.units)));
  const byRemainder = shares.toSorted((a, b) => Number(b.remainder - a.remainder));
  for (const share of byRemainder.slice(0, spare)) share.units += 1n;
  return shares.map((share) => share.units);
}
