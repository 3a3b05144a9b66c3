import type { Schemas } from '../../api/client.ts';
import { sumAmounts } from '../../lib/money.ts';

/** What a bill charges for earlier months. Forecast and budget leave it out. */
export function lateAmountOf({ lines }: Schemas['Bill']): string {
  const corrections = lines.filter(({ correction }) => correction !== null);
  return sumAmounts(corrections.map(({ amount }) => amount));
}
