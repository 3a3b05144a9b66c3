import { sumAmounts } from '../../lib/money.ts';

export interface Total {
  currency: string;
  count: number;
  total: string;
}

/** One total for each currency. Different currencies are never added together. */
export function totalsByCurrency(items: { currency: string; total: string }[]): Total[] {
  const currencies = [...new Set(items.map(({ currency }) => currency))].toSorted();
  return currencies.map((currency) => {
    const amounts = items.filter((item) => item.currency === currency).map(({ total }) => total);
    return { currency, count: amounts.length, total: sumAmounts(amounts) };
  });
}
