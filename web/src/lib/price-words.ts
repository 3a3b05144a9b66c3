import type { Schemas } from '../api/client.ts';
import { formatDecimal, formatUnitPrice, isZero } from './money.ts';

/** One line of words for each band, or for the whole of a price that has none. */
export function priceInWords(price: Schemas['Price'], unit: string, currency: string): string[] {
  const { per = '1' } = price;
  const each = (unitPrice: string) =>
    `${formatUnitPrice(unitPrice, currency, per)} ${per === '1' ? `per ${unit}` : `${unit}s`}`;

  if (price.model === 'unit') return [each(price.unitPrice)];
  if (price.model === 'package') {
    const packagePrice = formatUnitPrice(price.packagePrice, currency);
    return [`${packagePrice} for each ${formatDecimal(price.size)} ${unit}s begun`];
  }
  return price.bands.map(({ upTo, unitPrice, flatFee = '0' }, position) => {
    const floor = price.bands[position - 1]?.upTo;
    const rest = floor ? `Over ${formatDecimal(floor)}` : 'Any quantity';
    const fee = isZero(flatFee) ? '' : `, plus ${formatUnitPrice(flatFee, currency)}`;
    return `${upTo ? `Up to ${formatDecimal(upTo)}` : rest}: ${each(unitPrice)}${fee}`;
  });
}
