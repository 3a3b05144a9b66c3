import type { Terms } from '@sublet/schemas/http/prices';
import { exact } from '../../pricing/rules/exact.ts';
import { chargeOf, type Quantities, type Tariff, tierOf } from './rating.ts';
import type { Tax } from './statement.ts';

/** Stored with an invoice, to rate its month again. A change to this shape needs a migration. */
export interface FrozenRating {
  terms: Terms;
  tax: Tax;
  /** Exact ratios by meter. Nothing can be placed in an invoiced month, so they stay true. */
  reserved: Record<string, string>;
}

export function frozenTariff({ terms, tax }: FrozenRating, month: string, digits: number): Tariff {
  return { month, terms, digits, taxRate: tax.rate };
}

/** Writes a month's quantities exactly: its ticks by tier, and its reservations by meter. */
export function freezeQuantities(quantities: Quantities) {
  const ticks: Record<string, string> = {};
  const reserved: Record<string, string> = {};
  for (const [charge, quantity] of quantities) {
    const tier = tierOf(charge);
    if (tier === undefined) reserved[charge] = quantity.toFraction();
    else ticks[tier] = quantity.toFraction();
  }
  return { ticks, reserved };
}

export function quantitiesOf(rating: FrozenRating, ticks: Record<string, string>): Quantities {
  return new Map([
    ...Object.entries(rating.reserved).map(([meter, ratio]) => [meter, exact(ratio)] as const),
    ...Object.entries(ticks).map(([tier, count]) => [chargeOf(tier), exact(count)] as const),
  ]);
}
