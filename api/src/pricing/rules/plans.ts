import type { Price, Terms } from '@sublet/schemas/http/prices';

export interface Plan {
  id: string;
  name: string;
  /** In order of their first month. */
  versions: { from: string; terms: Terms }[];
}

/** A tenant's plans, in order of their first month. */
export type PlanHistory = { from: string; plan: Plan }[];

export function inForce<Period extends { from: string }>(periods: Period[], month: string): Period {
  const period = periods.findLast(({ from }) => from <= month);
  if (!period) throw new Error(`No plan or version covers ${month}`);
  return period;
}

export function termsIn(history: PlanHistory, month: string) {
  const { id, name, versions } = inForce(history, month).plan;
  return { plan: { id, name }, terms: inForce(versions, month).terms };
}

export function priceOfTier(terms: Terms, tier: string): Price | undefined {
  return Object.hasOwn(terms.ticks, tier) ? terms.ticks[tier] : undefined;
}

/** The months in which a tenant's terms may change, in order. */
export function changesIn(history: PlanHistory): string[] {
  const periods = history.flatMap((period) => [period, ...period.plan.versions]);
  return periods.map(({ from }) => from).sort();
}

/** A tier's last price before a month or, if it never had one, its first after. */
export function nearestPrice(history: PlanHistory, month: string, tier: string): Price | undefined {
  const changes = changesIn(history);
  const earlier = changes.filter((from) => from <= month).reverse();
  const later = changes.filter((from) => from > month);
  return [...earlier, ...later]
    .map((from) => priceOfTier(termsIn(history, from).terms, tier))
    .find((price) => price !== undefined);
}
