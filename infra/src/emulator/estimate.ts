import { chargeOf, rateMonth, unitsIn } from '@sublet/api/billing/rules/rating';
import { type Exact, exact, writeRounded, writeUnits } from '@sublet/api/pricing/rules/exact';
import { DAY_MS } from '@sublet/schemas/durations';
import { minorDigits } from '@sublet/schemas/money';
import { monthOf } from '@sublet/schemas/months';
import type { Offer } from './offer.ts';

export const MONTH_DAYS = 30;
/** One device often costs less than a cent a line. */
const FINER_DIGITS = 4;

export interface Use {
  tier: string;
  ticks: number;
  /** The time in which it used those ticks, asleep or awake. */
  spanMs: number;
  stackBytes: number;
  memoryBytes: number;
  codeBytes: number;
  devices: number;
}

export type Estimate = ReturnType<typeof estimateMonth>;

function monthlyQuantities(use: Use): Map<string, Exact> {
  const devices = BigInt(use.devices);
  const kibMonths = (bytes: number) => exact(BigInt(bytes) * devices).div(1024);
  const ticks = (BigInt(use.ticks) * BigInt(MONTH_DAYS * DAY_MS)) / BigInt(Math.max(1, use.spanMs));
  return new Map([
    [chargeOf(use.tier), exact(ticks * devices)],
    ['stack', kibMonths(use.stackBytes)],
    ['memory', kibMonths(use.memoryBytes)],
    ['code', kibMonths(use.codeBytes)],
    ['placement', exact(devices)],
  ]);
}

/** The bill, before tax, of a tenant that has only this task, and goes on as measured. */
export function estimateMonth(use: Use, { plan, currency, terms }: Offer, now: Date) {
  const digits = minorDigits(currency);
  const fineDigits = digits + FINER_DIGITS;
  const quantities = monthlyQuantities(use);
  const tariff = { month: monthOf(now), terms, taxRate: '0' };
  const billed = rateMonth(quantities, { ...tariff, digits });
  const fine = rateMonth(quantities, { ...tariff, digits: fineDigits });
  const shareOf = (amount: string) => writeRounded(exact(amount).div(use.devices), fineDigits);

  return {
    plan,
    currency,
    devices: use.devices,
    lines: billed.map(({ charge, description, quantity, unit, amount }) => ({
      charge,
      description,
      quantity,
      unit,
      perDevice: shareOf(fine.find((line) => line.charge === charge)?.amount ?? amount),
      amount,
    })),
    perDevice: shareOf(writeUnits(unitsIn(fine, fineDigits), fineDigits)),
    total: writeUnits(unitsIn(billed, digits), digits),
  };
}
