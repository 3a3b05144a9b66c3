import type { BillLine } from '@sublet/schemas/http/bills';
import {
  allocate,
  type Exact,
  QUANTITY_DIGITS,
  unitsOf,
  writeQuantityUnits,
  writeUnits,
} from '../../pricing/rules/exact.ts';
import { type Measure, sumBy } from './account.ts';

export interface Share {
  key: string;
  quantity: string;
  amount: string;
}

/** Splits a line, or a share of one, by weight. Quantities and amounts both sum exactly. */
export function split(
  whole: Pick<Share, 'quantity' | 'amount'>,
  weights: ReadonlyMap<string, Exact>,
  digits: number,
): Share[] {
  // In one order whatever the source, so that a spare cent always goes to the same key.
  const weighted = [...weights].sort(([a], [b]) => (a < b ? -1 : 1));
  const sizes = weighted.map(([, weight]) => weight);
  const quantities = allocate(unitsOf(whole.quantity, QUANTITY_DIGITS), sizes);
  const amounts = allocate(unitsOf(whole.amount, digits), sizes);

  return weighted.map(([key], position) => ({
    key,
    quantity: writeQuantityUnits(quantities[position] ?? 0n),
    amount: writeUnits(amounts[position] ?? 0n, digits),
  }));
}

/** A usage line's shares by task or by fleet, given the measures of its month. */
export function sharesOf(
  line: BillLine,
  measures: readonly Measure[],
  key: 'task' | 'fleet',
  digits: number,
): Share[] {
  const behindLine = measures.filter(({ charge }) => charge === line.charge);
  return split(line, sumBy(behindLine, key), digits);
}
