import { HOUR_MS } from '@sublet/schemas/durations';

/** Covers rounding, so that an hour's worth to the byte fits. */
const SLACK_MS = 1;

/**
 * A token bucket that holds an hour's worth, kept as a time: each byte spends the time that it takes
 * to earn. It is full when that time is an hour ago, and empty when it is now.
 */
export interface Allowance {
  bytesPerHour: number;
  spentUntilMs: number;
}

/**
 * Gives the new `spentUntilMs`, or nothing if the bytes do not fit. They were made at some time from
 * `madeAfterMs` to `nowMs`, all of which is to their credit: a backlog is not a burst.
 */
export function spend(
  { bytesPerHour, spentUntilMs }: Allowance,
  bytes: number,
  madeAfterMs: number,
  nowMs: number,
): number | undefined {
  if (bytes > bytesPerHour) return undefined;
  const untilMs = Math.max(spentUntilMs, madeAfterMs - HOUR_MS) + (bytes * HOUR_MS) / bytesPerHour;
  return untilMs <= nowMs + SLACK_MS ? untilMs : undefined;
}

/** How far the bucket is from full. */
export function usedBytes({ bytesPerHour, spentUntilMs }: Allowance, nowMs: number): number {
  const share = (spentUntilMs - (nowMs - HOUR_MS)) / HOUR_MS;
  return Math.round(Math.min(Math.max(share, 0), 1) * bytesPerHour);
}
