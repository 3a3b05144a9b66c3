import { HOUR_MS } from '@sublet/schemas/durations';

/** From `fromMs` up to, but not including, `toMs`. */
export interface Span {
  fromMs: number;
  toMs: number;
}

export function lengthMs(span: Span): number {
  return span.toMs - span.fromMs;
}

export function totalMs(spans: readonly Span[]): number {
  return spans.reduce((sum, span) => sum + lengthMs(span), 0);
}

/** The parts of `spans` that lie within `window`. */
export function clip(spans: readonly Span[], window: Span): Span[] {
  const parts: Span[] = [];
  for (const span of spans) {
    const fromMs = Math.max(span.fromMs, window.fromMs);
    const toMs = Math.min(span.toMs, window.toMs);
    if (fromMs < toMs) parts.push({ fromMs, toMs });
  }
  return parts;
}

export function startOfHourMs(instantMs: number): number {
  return Math.floor(instantMs / HOUR_MS) * HOUR_MS;
}

/** `amount × part ÷ whole`, rounded down, and exact where the product would outgrow a double. */
export function shareOf(amount: number, part: number, whole: number): number {
  if (part === 0) return 0;
  if (part === whole) return amount;
  return Number((BigInt(amount) * BigInt(part)) / BigInt(whole));
}

/** The part of some spans that lies in one UTC hour. */
export interface HourShare {
  hourMs: number;
  /** How much of the spans lies before this part, and up to its end. */
  beforeMs: number;
  throughMs: number;
  wholeMs: number;
}

/** Splits spans at UTC hours, so that amounts can be spread evenly over them. */
export function hourShares(spans: readonly Span[]): HourShare[] {
  const wholeMs = totalMs(spans);
  const shares: HourShare[] = [];
  let throughMs = 0;

  for (const span of spans) {
    for (let hourMs = startOfHourMs(span.fromMs); hourMs < span.toMs; hourMs += HOUR_MS) {
      const beforeMs = throughMs;
      throughMs += Math.min(span.toMs, hourMs + HOUR_MS) - Math.max(span.fromMs, hourMs);
      shares.push({ hourMs, beforeMs, throughMs, wholeMs });
    }
  }
  return shares;
}

/** An hour's part of an amount. As differences of running totals, the parts add up exactly. */
export function partOf(amount: number, { beforeMs, throughMs, wholeMs }: HourShare): number {
  return shareOf(amount, throughMs, wholeMs) - shareOf(amount, beforeMs, wholeMs);
}
