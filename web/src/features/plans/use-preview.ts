import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { api, ApiError, type FieldError, unwrap } from '../../api/client.ts';
import { useTiers } from '../../api/directory.ts';
import type { Price, Terms } from './draft.ts';
import { type Charge, reservations, tierCharge } from './meters.ts';

const TYPING_PAUSE_MS = 250;

export type ErrorAt = (path: string) => string | undefined;

export function errorIn(refusals: FieldError[], path: string): string | undefined {
  const message = refusals.find(({ field }) => field === path)?.message;
  return message && message.charAt(0).toUpperCase() + message.slice(1);
}

/** Asks once typing pauses. A refusal is data here, so it stays up until the next answer. */
function useEngine<Request, Answer>(
  path: string,
  request: Request,
  ask: (request: Request) => Promise<Answer>,
) {
  const typed = JSON.stringify(request);
  const [settled] = useDebouncedValue(typed, TYPING_PAUSE_MS);
  const query = useQuery({
    queryKey: [path, settled],
    placeholderData: keepPreviousData,
    async queryFn(): Promise<{ answer?: Answer; refusals: FieldError[] }> {
      try {
        return { answer: await ask(JSON.parse(settled) as Request), refusals: [] };
      } catch (error) {
        if (error instanceof ApiError && error.errors.length > 0) return { refusals: error.errors };
        throw error;
      }
    },
  });
  return { source: query, isBehind: typed !== settled || query.isPlaceholderData };
}

export function usePricePreview(currency: string, price: Price, quantity: string) {
  return useEngine('/prices/preview', { currency, price, quantity }, (body) =>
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
  const engine = useEngine('/plans/preview', { currency, terms, quantities }, (body) =>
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
