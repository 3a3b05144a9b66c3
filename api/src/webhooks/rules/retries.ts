import { HOUR_S, MINUTE_S } from '@sublet/schemas/durations';

const PAUSES_S = [
  5,
  30,
  5 * MINUTE_S,
  30 * MINUTE_S,
  2 * HOUR_S,
  6 * HOUR_S,
  12 * HOUR_S,
  24 * HOUR_S,
];

/** When to try again after so many failed attempts, or null to give up. */
export function nextAttemptAt(failedAttempts: number, now: Date): Date | null {
  const pauseS = PAUSES_S[failedAttempts - 1];
  return pauseS === undefined ? null : new Date(now.getTime() + pauseS * 1000);
}
