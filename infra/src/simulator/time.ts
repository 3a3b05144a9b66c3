import { DAY_MS, HOUR_MS } from '@sublet/schemas/durations';

/** The chance that something which happens `perDay` times a day on average does so in a span. */
export function chanceWithin(spanMs: number, perDay: number): number {
  return 1 - Math.exp((-perDay * spanMs) / DAY_MS);
}

/** Each whole UTC hour after `fromMs` and before `toMs`. */
export function* hoursBetween(fromMs: number, toMs: number): Generator<number> {
  const firstMs = (Math.floor(fromMs / HOUR_MS) + 1) * HOUR_MS;
  for (let hourMs = firstMs; hourMs < toMs; hourMs += HOUR_MS) yield hourMs;
}
