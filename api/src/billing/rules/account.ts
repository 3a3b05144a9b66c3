import type { BillLine } from '@sublet/schemas/http/bills';
import { minorDigits } from '@sublet/schemas/money';
import { endOfMonth, startOfMonth } from '@sublet/schemas/months';
import { type Exact, ZERO } from '../../pricing/rules/exact.ts';
import { nearestPrice, type PlanHistory, termsIn } from '../../pricing/rules/plans.ts';
import type { FrozenRating } from './frozen.ts';
import { type Quantities, rateMonth, type Tariff, unpricedTiers } from './rating.ts';
import type { Tax } from './statement.ts';

/** A tenant, as billing sees it. */
export interface Account {
  id: string;
  name: string;
  currency: string;
  tax: Tax;
  plans: PlanHistory;
  /** Its creation, or its earliest placement if that is before. */
  openedAt: Date;
  archivedAt: Date | null;
  /** Earlier times for which it was archived. */
  absences: { since: Date; until: Date }[];
}

/** What one task used or reserved in one fleet in one month. An empty task or fleet stands for all. */
export interface Measure {
  tenant: string;
  month: string;
  task: string;
  fleet: string;
  charge: string;
  quantity: Exact;
  preemptedTicks: bigint;
}

/** A month's own invoice or credit note that is not void. */
export interface Issued {
  number: string;
  month: string;
  lines: BillLine[];
  rating: FrozenRating;
}

export function sumBy(
  measures: readonly Measure[],
  key: 'charge' | 'task' | 'fleet',
): Map<string, Exact> {
  const sums = new Map<string, Exact>();
  for (const measure of measures) {
    sums.set(measure[key], measure.quantity.add(sums.get(measure[key]) ?? ZERO));
  }
  return sums;
}

export function tariffOf(account: Account, month: string): Tariff {
  return {
    month,
    terms: termsIn(account.plans, month).terms,
    digits: minorDigits(account.currency),
    taxRate: account.tax.rate,
  };
}

/** A device may go on running in a tier that the plan has dropped. Its ticks still get a price. */
export function withBorrowedPrices(
  tariff: Tariff,
  quantities: Quantities,
  plans: PlanHistory,
): Tariff {
  const { terms, month } = tariff;
  const borrowed = unpricedTiers(quantities, terms).flatMap((tier) => {
    const price = nearestPrice(plans, month, tier);
    return price ? [[tier, price] as const] : [];
  });
  const ticks = { ...terms.ticks, ...Object.fromEntries(borrowed) };
  return { ...tariff, terms: { ...terms, ticks } };
}

function wasTenantIn({ openedAt, archivedAt, absences }: Account, month: string): boolean {
  const start = startOfMonth(month);
  const end = endOfMonth(month);
  if (openedAt >= end || (archivedAt !== null && archivedAt <= start)) return false;
  return !absences.some(({ since, until }) => since <= start && until >= end);
}

/** A month's own lines. Fees and minimums are due only for months in which the tenant was one. */
export function ownLines(account: Account, quantities: Quantities, tariff: Tariff): BillLine[] {
  if (quantities.size === 0 && !wasTenantIn(account, tariff.month)) return [];
  return rateMonth(quantities, withBorrowedPrices(tariff, quantities, account.plans));
}

export function linesOfMonth(account: Account, measures: readonly Measure[], month: string) {
  return ownLines(account, sumBy(measures, 'charge'), tariffOf(account, month));
}
