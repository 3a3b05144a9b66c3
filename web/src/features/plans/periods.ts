import type { Schemas } from '../../api/client.ts';
import { addMonths, formatMonth, thisMonth } from '../../lib/months.ts';

// A plan's versions and a tenant's plans are both lists of periods, each lasting until the next.

/** The month from which every such list begins. */
export const THE_START = '2000-01';

const MONTHS_OFFERED_EACH_WAY = 12;

export interface Period {
  from: string;
}

export function periodAt<Entry extends Period>(periods: Entry[], month: string): Entry | undefined {
  return periods.findLast(({ from }) => from <= month);
}

export function versionAt({ id, versions }: Schemas['PlanDetail'], month: string) {
  const version = periodAt(versions, month);
  if (!version) throw new Error(`Plan ${id} has no prices for ${month}`);
  return version;
}

/** The months that a period from `from` covers, among the others. */
export function describePeriod(from: string, periods: Period[]): string {
  const next = periods.find((other) => other.from > from);
  if (!next) return from === THE_START ? 'All months' : `From ${formatMonth(from)}`;

  const last = addMonths(next.from, -1);
  if (from === THE_START) return `Until ${formatMonth(last)}`;
  return from === last ? formatMonth(from) : `${formatMonth(from)} to ${formatMonth(last)}`;
}

export function whyFrozen(from: string, lastInvoiced: string | null): string | false {
  const isFrozen = lastInvoiced !== null && from <= lastInvoiced;
  return isFrozen && `Months up to ${formatMonth(lastInvoiced)} are invoiced, and cannot change.`;
}

/** The months in which a period may begin. */
export function firstMonthOptions(periods: Period[], lastInvoiced: string | null) {
  const near = Array.from({ length: 2 * MONTHS_OFFERED_EACH_WAY + 1 }, (_, position) =>
    addMonths(thisMonth(), position - MONTHS_OFFERED_EACH_WAY),
  );
  return [...new Set([...near, ...periods.map(({ from }) => from)])]
    .filter((month) => !whyFrozen(month, lastInvoiced))
    .toSorted()
    .map((value) => ({ value, label: value === THE_START ? 'The start' : formatMonth(value) }));
}
