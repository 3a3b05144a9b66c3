import type { Band, Price } from '@sublet/schemas/http/prices';
import { type Exact, exact, sum, ZERO } from './exact.ts';

/** A part of a quantity, at one price. */
export interface Step {
  label: string;
  quantity: Exact;
  unitPrice: string;
  per: string;
}

/** Nothing here is rounded. */
export interface Priced {
  steps: Step[];
  /** The sum of the steps. */
  usage: Exact;
  /** The sum of the bands' flat fees. */
  fees: Exact;
}

interface Charges {
  steps: Step[];
  fees: string[];
}

function labelOf(band: Band, before: Band | undefined): string {
  if (band.upTo === null) return before ? `Over ${before.upTo ?? ''}` : 'All units';
  return before ? `Over ${before.upTo ?? ''}, up to ${band.upTo}` : `Up to ${band.upTo}`;
}

/** The bands up to the one in which the quantity lies, each with its part of the quantity. */
function bandsEntered(bands: Band[], quantity: Exact, per: string) {
  const entered: { step: Step; fee: string }[] = [];
  let floor = ZERO;
  for (const [position, band] of bands.entries()) {
    const ceiling = band.upTo === null ? quantity : exact(band.upTo);
    const isLast = quantity.lte(ceiling);
    const step = {
      label: labelOf(band, bands[position - 1]),
      quantity: (isLast ? quantity : ceiling).sub(floor),
      unitPrice: band.unitPrice,
      per,
    };
    entered.push({ step, fee: band.flatFee ?? '0' });
    if (isLast) break;
    floor = ceiling;
  }
  return entered;
}

function chargesFor(price: Price, quantity: Exact): Charges {
  const per = price.per ?? '1';
  switch (price.model) {
    case 'unit':
      return { steps: [{ label: 'Charged', quantity, unitPrice: price.unitPrice, per }], fees: [] };
    case 'graduated': {
      const entered = bandsEntered(price.bands, quantity, per);
      return { steps: entered.map(({ step }) => step), fees: entered.map(({ fee }) => fee) };
    }
    case 'volume': {
      const reached = bandsEntered(price.bands, quantity, per).slice(-1);
      return {
        steps: reached.map(({ step }) => ({ ...step, quantity })),
        fees: reached.map(({ fee }) => fee),
      };
    }
    case 'package': {
      const step = {
        label: `Packages of ${price.size}`,
        quantity: quantity.div(price.size).ceil(),
        unitPrice: price.packagePrice,
        per: '1',
      };
      return { steps: [step], fees: [] };
    }
  }
}

export function applyPrice(price: Price, quantity: Exact): Priced {
  const allowance = exact(price.freeUnits ?? '0');
  const free = quantity.lt(allowance) ? quantity : allowance;
  const { steps, fees } = chargesFor(price, quantity.sub(free));
  if (free.gt(ZERO)) steps.unshift({ label: 'Free', quantity: free, unitPrice: '0', per: '1' });

  return {
    steps,
    usage: sum(steps.map((step) => step.quantity.mul(step.unitPrice).div(step.per))),
    fees: sum(fees.map(exact)),
  };
}
