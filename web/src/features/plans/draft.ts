import type { Schemas } from '../../api/client.ts';
import { versionAt } from './periods.ts';

export type Price = Schemas['Price'];
export type Terms = Schemas['Terms'];

export interface BandDraft {
  upTo: string;
  unitPrice: string;
  flatFee: string;
}

/** A price as typed. It has every model's fields, so trying another model loses nothing. */
export interface PriceDraft {
  model: Price['model'] | 'none';
  unitPrice: string;
  per: string;
  freeUnits: string;
  size: string;
  packagePrice: string;
  bands: BandDraft[];
}

export interface TermsDraft {
  /** By the price's path within the terms, such as `ticks.spot` or `stack`. */
  prices: Record<string, PriceDraft>;
  minimum: string;
  maximum: string;
}

export const emptyBand: BandDraft = { upTo: '', unitPrice: '', flatFee: '' };

export const noPrice: PriceDraft = {
  model: 'none',
  unitPrice: '',
  per: '',
  freeUnits: '',
  size: '',
  packagePrice: '',
  bands: [emptyBand],
};

const TICKS = 'ticks.';

export function pathOfTier(tier: string): string {
  return TICKS + tier;
}

export function pricesByPath(terms: Terms): Record<string, Price> {
  const { ticks, minimum, maximum, ...reservations } = terms;
  const tiers = Object.entries(ticks).map(([tier, price]) => [pathOfTier(tier), price] as const);
  return { ...Object.fromEntries(tiers), ...reservations };
}

function draftOfPrice(price: Price): PriceDraft {
  if ('bands' in price) {
    const bands = price.bands.map((band) => ({ ...emptyBand, ...band, upTo: band.upTo ?? '' }));
    return { ...noPrice, ...price, bands };
  }
  const unitPrice = price.model === 'unit' ? price.unitPrice : '';
  return { ...noPrice, ...price, bands: [{ ...emptyBand, unitPrice }] };
}

export function draftOf(terms: Terms): TermsDraft {
  const prices = Object.entries(pricesByPath(terms)).map(
    ([path, price]) => [path, draftOfPrice(price)] as const,
  );
  return {
    prices: Object.fromEntries(prices),
    minimum: terms.minimum ?? '',
    maximum: terms.maximum ?? '',
  };
}

function optional(typed: string): string | undefined {
  return typed.trim() || undefined;
}

/** The price to send. The API alone judges it, so nothing typed is corrected here. */
export function priceOf(draft: PriceDraft): Price | undefined {
  const { model } = draft;
  if (model === 'none') return undefined;

  const freeUnits = optional(draft.freeUnits);
  if (model === 'package') {
    return { model, size: draft.size.trim(), packagePrice: draft.packagePrice.trim(), freeUnits };
  }
  const per = optional(draft.per);
  if (model === 'unit') return { model, unitPrice: draft.unitPrice.trim(), per, freeUnits };

  const bands = draft.bands.map((band, position) => ({
    upTo: position === draft.bands.length - 1 ? null : band.upTo.trim(),
    unitPrice: band.unitPrice.trim(),
    flatFee: optional(band.flatFee),
  }));
  return { model, bands, per, freeUnits };
}

export function termsOf({ prices, minimum, maximum }: TermsDraft): Terms {
  const ticks: Terms['ticks'] = {};
  const reservations: Record<string, Price> = {};
  for (const [path, draft] of Object.entries(prices)) {
    const price = priceOf(draft);
    if (!price) continue;
    if (path.startsWith(TICKS)) ticks[path.slice(TICKS.length)] = price;
    else reservations[path] = price;
  }
  // The editor offers "no price" only for tiers, so every other meter is there.
  return {
    ticks,
    ...reservations,
    minimum: optional(minimum),
    maximum: optional(maximum),
  } as Terms;
}

/** The prices that a plan has in a month, to edit. */
export function draftAt(plan: Schemas['PlanDetail'], month: string): TermsDraft {
  return draftOf(versionAt(plan, month).terms);
}
