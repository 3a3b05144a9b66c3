import { DAY_MS, HOUR_MS, MINUTE_MS } from '@sublet/schemas/durations';

const FIRST_MS = MINUTE_MS;
const LONGEST_MS = HOUR_MS;
const FORGIVEN_AFTER_MS = DAY_MS;

/** Each suspension within a day of the last one's end is twice as long, up to an hour. */
export function nextSuspension(
  previous: { strikes: number; endsAtMs: number } | undefined,
  nowMs: number,
): { strikes: number; lengthMs: number } {
  const isRepeat = previous !== undefined && nowMs - previous.endsAtMs < FORGIVEN_AFTER_MS;
  const strikes = isRepeat ? previous.strikes + 1 : 1;
  return { strikes, lengthMs: Math.min(FIRST_MS * 2 ** (strikes - 1), LONGEST_MS) };
}
