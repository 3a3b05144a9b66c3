import type { RevenueQuery } from '@sublet/schemas/http/bills';
import { minorDigits } from '@sublet/schemas/money';
import { unitsOf } from '../../pricing/rules/exact.ts';
import { type Account, linesOfMonth, type Measure } from './account.ts';
import { sharesOf } from './shares.ts';

/** Revenue that belongs to no tier or fleet. No id has brackets. */
export const UNGROUPED = {
  reservations: { key: '(reservations)', label: 'Reservations' },
  fees: { key: '(fees)', label: 'Fees, minimums and maximums' },
  credits: { key: '(credits)', label: 'Credit notes' },
};

export interface Earning {
  currency: string;
  month: string;
  key: string;
  /** Of the currency's minor unit. */
  units: bigint;
}

/** One tenant's month, split among the groups. Every grouping sums to the same. */
export function earningsOf(
  account: Account,
  measures: readonly Measure[],
  month: string,
  groupBy: RevenueQuery['groupBy'],
): Earning[] {
  const { currency } = account;
  const digits = minorDigits(currency);
  const inMonth = measures.filter((measure) => measure.month === month);

  const parts = linesOfMonth(account, inMonth, month).flatMap((line) => {
    const { amount } = line;
    if (groupBy === 'tenant') return { key: account.id, amount };
    if (line.kind !== 'usage') return { key: UNGROUPED.fees.key, amount };
    if (groupBy === 'tier') return { key: line.tier ?? UNGROUPED.reservations.key, amount };
    return sharesOf(line, inMonth, 'fleet', digits);
  });
  return parts.map(({ key, amount }) => ({ currency, month, key, units: unitsOf(amount, digits) }));
}
