import type { BillLine } from '@sublet/schemas/http/bills';
import type { Terms } from '@sublet/schemas/http/prices';
import { minorDigits } from '@sublet/schemas/money';
import { endOfMonth, startOfMonth } from '@sublet/schemas/months';
import { type Exact, ZERO } from '../../pricing/rules/exact.ts';
import { type PlanHistory, termsIn } from '../../pricing/rules/plans.ts';
import { type Quantities, rateMonth, type Tariff } from './rating.ts';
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
}

/** What one task used or reserved in one fleet in one month. */
export interface Measure {
  tenant: string;
  month: string;
  task: string;
  fleet: string;
  charge: string;
  quantity: Exact;
  preemptedTicks: bigint;
}

/** Stored with an invoice, to rate its month again. A change to this shape needs a migration. */
export interface FrozenRating {
  terms: Terms;
  tax: Tax;
  /** Exact ratios by meter. Nothing can be placed in an invoiced month, so they stay true. */
  reserved: Record<string, string>;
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

/** A month's own lines. Fees and minimums are due only for months in which the tenant was one. */
export function ownLines(account: Account, quantities: Quantities, tariff: Tariff): BillLine[] {
  const hadOpened = account.openedAt < endOfMonth(tariff.month);
  const hadClosed = account.archivedAt !== null && account.archivedAt <= startOfMonth(tariff.month);
  const wasTenant = hadOpened && !hadClosed;
  return wasTenant || quantities.size > 0 ? rateMonth(quantities, tariff) : [];
}

export function linesOfMonth(account: Account, measures: readonly Measure[], month: string) {
  return ownLines(account, sumBy(measures, 'charge'), tariffOf(account, month));
}
