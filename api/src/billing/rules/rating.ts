import type { BillLine } from '@sublet/schemas/http/bills';
import {
  type Meter,
  type Price,
  type ReservationMeter,
  reservationMeter,
  type Terms,
} from '@sublet/schemas/http/prices';
import {
  type Exact,
  sumOfUnits,
  toUnits,
  unitsOf,
  writeQuantity,
  writeUnits,
  ZERO,
} from '../../pricing/rules/exact.ts';
import { priceOfTier } from '../../pricing/rules/plans.ts';
import { applyPrice, type Step } from '../../pricing/rules/price.ts';

/** A tenant's month, summed over its devices. Each key is a charge: see `chargeOf`. */
export type Quantities = ReadonlyMap<string, Exact>;

/** All that prices one month. */
export interface Tariff {
  month: string;
  terms: Terms;
  /** Of the currency. */
  digits: number;
  taxRate: string;
}

const TICKS_PREFIX = 'ticks:';

const RESERVATIONS: Record<ReservationMeter, { description: string; unit: string }> = {
  stack: { description: 'Stack reserved', unit: 'KiB-months' },
  memory: { description: 'Memory reserved', unit: 'KiB-months' },
  code: { description: 'Code stored', unit: 'KiB-months' },
  secrets: { description: 'Secrets stored', unit: 'KiB-months' },
  placement: { description: 'Placements', unit: 'device-months' },
};

/** A reservation's charge is its meter's name; ticks have a charge for each tier. */
export function chargeOf(tier: string): string {
  return TICKS_PREFIX + tier;
}

export function tierOf(charge: string): string | undefined {
  return charge.startsWith(TICKS_PREFIX) ? charge.slice(TICKS_PREFIX.length) : undefined;
}

export function isTickLine({ kind, meter }: BillLine): boolean {
  return kind === 'usage' && meter === 'ticks';
}

interface Metered {
  charge: string;
  meter: Meter;
  tier: string | null;
  description: string;
  unit: string;
  price: Price;
}

function meteredBy(terms: Terms): Metered[] {
  const tiers = Object.entries(terms.ticks).sort(([a], [b]) => (a < b ? -1 : 1));
  const ticks = tiers.map(([tier, price]) => ({
    charge: chargeOf(tier),
    meter: 'ticks' as const,
    tier,
    description: `CPU time, ${tier} tier`,
    unit: 'ticks',
    price,
  }));
  const reservations = reservationMeter.options.map((meter) => ({
    charge: meter,
    meter,
    tier: null,
    ...RESERVATIONS[meter],
    price: terms[meter],
  }));
  return [...ticks, ...reservations];
}

/** A line for one amount, with no quantity to speak of. */
export function flatLine(
  what: Pick<BillLine, 'charge' | 'kind' | 'description'> & Partial<BillLine>,
  units: bigint,
  { month, digits, taxRate }: Omit<Tariff, 'terms'>,
): BillLine {
  const amount = writeUnits(units, digits);
  return {
    id: what.charge,
    correction: null,
    month,
    meter: null,
    tier: null,
    quantity: '1',
    unit: null,
    unitPrice: amount,
    per: '1',
    steps: [],
    amount,
    taxRate,
    ...what,
  };
}

function explain(price: Price, steps: Step[]): Pick<BillLine, 'unitPrice' | 'per' | 'steps'> {
  const [only, ...more] = steps;
  const hasOnePrice = only !== undefined && more.length === 0 && price.model !== 'package';
  return {
    unitPrice: hasOnePrice ? only.unitPrice : null,
    per: hasOnePrice ? only.per : '1',
    steps:
      hasOnePrice && price.model === 'unit'
        ? []
        : steps.map((step) => ({ ...step, quantity: writeQuantity(step.quantity) })),
  };
}

function linesFor({ price, unit, ...metered }: Metered, quantity: Exact, tariff: Tariff) {
  const { steps, usage, fees } = applyPrice(price, quantity);
  const lines: BillLine[] = [];

  if (quantity.gt(ZERO)) {
    const measured = { quantity: writeQuantity(quantity), unit, ...explain(price, steps) };
    const what = { ...metered, kind: 'usage' as const, ...measured };
    lines.push(flatLine(what, toUnits(usage, tariff.digits), tariff));
  }
  if (fees.gt(ZERO)) {
    const what = {
      ...metered,
      charge: `fee:${metered.charge}`,
      kind: 'fee' as const,
      description: `Flat fee: ${metered.description}`,
    };
    lines.push(flatLine(what, toUnits(fees, tariff.digits), tariff));
  }
  return lines;
}

export function unitsIn(lines: readonly BillLine[], digits: number): bigint {
  return sumOfUnits(lines.map((line) => unitsOf(line.amount, digits)));
}

export function amountIn(lines: readonly BillLine[], digits: number): string {
  return writeUnits(unitsIn(lines, digits), digits);
}

function boundingLines(chargedUnits: bigint, tariff: Tariff): BillLine[] {
  const { minimum, maximum } = tariff.terms;
  const gapTo = (bound: string) => unitsOf(bound, tariff.digits) - chargedUnits;

  if (minimum != null && gapTo(minimum) > 0n) {
    const description = `Top-up to the monthly minimum of ${minimum}`;
    return [flatLine({ charge: 'minimum', kind: 'minimum', description }, gapTo(minimum), tariff)];
  }
  if (maximum != null && gapTo(maximum) < 0n) {
    const description = `Reduction to the monthly maximum of ${maximum}`;
    return [flatLine({ charge: 'maximum', kind: 'maximum', description }, gapTo(maximum), tariff)];
  }
  return [];
}

/** The one function behind every bill, forecast, what-if and invoice. Each line is rounded once. */
export function rateMonth(quantities: Quantities, tariff: Tariff): BillLine[] {
  const lines = meteredBy(tariff.terms).flatMap((metered) =>
    linesFor(metered, quantities.get(metered.charge) ?? ZERO, tariff),
  );
  return [...lines, ...boundingLines(unitsIn(lines, tariff.digits), tariff)];
}

/** Tiers that were used and have no price, which `rateMonth` leaves out. */
export function unpricedTiers(quantities: Quantities, terms: Terms): string[] {
  const used = [...quantities.keys()].flatMap((charge) => tierOf(charge) ?? []);
  return used.filter((tier) => !priceOfTier(terms, tier));
}
