import type { FieldError } from '@sublet/schemas/http/common';
import { type Price, reservationMeter, type Terms } from '@sublet/schemas/http/prices';
import type { Database } from '../platform/database.ts';
import { Problem } from '../platform/http/problem.ts';
import { faultOfAmount } from './amounts.ts';
import { exact } from './rules/exact.ts';

function flatFeesOf(path: string, price: Price) {
  const bands = 'bands' in price ? price.bands : [];
  return bands.map(({ flatFee }, position) => ({
    field: `terms.${path}.bands.${position}.flatFee`,
    decimal: flatFee,
  }));
}

/** Unit prices may be finer than a cent. What is billed as it stands may not. */
function faultyAmounts(terms: Terms, currency: string): FieldError[] {
  const amounts = [
    ...Object.entries(terms.ticks).flatMap(([tier, price]) => flatFeesOf(`ticks.${tier}`, price)),
    ...reservationMeter.options.flatMap((meter) => flatFeesOf(meter, terms[meter])),
    { field: 'terms.minimum', decimal: terms.minimum },
    { field: 'terms.maximum', decimal: terms.maximum },
  ];
  return amounts.flatMap(({ field, decimal }) => {
    const message = decimal == null ? undefined : faultOfAmount(decimal, currency);
    return message ? [{ field, message }] : [];
  });
}

function crossedBounds({ minimum, maximum }: Terms): FieldError[] {
  if (minimum == null || maximum == null || exact(minimum).lte(maximum)) return [];
  return [{ field: 'terms.minimum', message: `must not be more than the maximum of ${maximum}` }];
}

async function unknownTiers(db: Database, terms: Terms): Promise<FieldError[]> {
  const tiers = await db.selectFrom('tiers').select('id').execute();
  return Object.keys(terms.ticks)
    .filter((tier) => !tiers.some(({ id }) => id === tier))
    .map((tier) => ({ field: `terms.ticks.${tier}`, message: `there is no tier "${tier}"` }));
}

/** What the schema cannot know about a request's `terms`. Every fault is named at once. */
export async function checkTerms(db: Database, terms: Terms, currency: string): Promise<void> {
  const errors = [
    ...(await unknownTiers(db, terms)),
    ...faultyAmounts(terms, currency),
    ...crossedBounds(terms),
  ];
  const [first] = errors;
  if (first) throw new Problem(422, `${first.field}: ${first.message}`, errors);
}
