import { useState } from 'react';
import { api, type FieldError, unwrap } from '../../api/client.ts';
import { useTiers } from '../../api/directory.ts';
import { useTypedAnswer } from '../../api/use-typed-answer.ts';
import { asSentence } from '../../ui/use-form.ts';
import type { Price, Terms } from './draft.ts';
import { type Charge, reservations, tierCharge } from './meters.ts';

export type ErrorAt = (path: string) => string | undefined;

export function errorIn(refusals: FieldError[], path: string): string | undefined {
  const message = refusals.find(({ field }) => field === path)?.message;
  return message && asSentence(message);
}

export function usePricePreview(currency: string, price: Price, quantity: string) {
  return useTypedAnswer('/prices/preview', { currency, price, quantity }, (body) =>
    unwrap(api.POST('/prices/preview', { body })),
  );
}

export type PlanPreview = ReturnType<typeof usePlanPreview>;

/** A sample month, which the user can change, priced by the engine that writes invoices. */
export function usePlanPreview(currency: string, terms: Terms) {
  const [typed, setTyped] = useState<Record<string, string | undefined>>({});
  const tiers = useTiers();
  // From the terms, so that no total leaves out the tiers while their names load.
  const rankOf = (tier: string) => tiers.all.findIndex(({ id }) => id === tier);
  const priced = Object.keys(terms.ticks).toSorted((a, b) => rankOf(a) - rankOf(b));
  const charges = [...priced.map((tier) => tierCharge(tier, tiers.nameOf(tier))), ...reservations];

  const sampleOf = ({ id, sample }: Charge) => typed[id] ?? sample;
  const quantityOf = (charge: Charge) => sampleOf(charge).trim() || '0';
  const quantities = Object.fromEntries(charges.map((charge) => [charge.id, quantityOf(charge)]));
  const engine = useTypedAnswer('/plans/preview', { currency, terms, quantities }, (body) =>
    unwrap(api.POST('/plans/preview', { body })),
  );

  return {
    ...engine,
    currency,
    charges,
    refusals: engine.source.data?.refusals ?? [],
    sampleOf,
    quantityOf,
    setSample: ({ id }: Charge, sample: string) => setTyped({ ...typed, [id]: sample }),
  };
}
