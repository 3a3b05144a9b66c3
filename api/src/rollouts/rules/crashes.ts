import { DAY_MS, MINUTE_MS } from '@sublet/schemas/durations';

export const BASELINE_MS = DAY_MS;
const MIN_SPAN_MS = MINUTE_MS;
const MIN_CRASHES = 2;

/** One device's crashes in the day before it was offered the update, and since it took it. */
export interface Crashes {
  before: number;
  beforeMs: number;
  after: number;
  afterMs: number;
  ofNewPrograms: number;
}

/** A rise is twice the old rate plus three standard deviations of it, so chance seldom makes one. */
export function crashesRose(crashes: Crashes): boolean {
  if (crashes.ofNewPrograms > 0) return true;
  const ratePerMs = crashes.before / Math.max(crashes.beforeMs, MIN_SPAN_MS);
  const expected = ratePerMs * Math.max(crashes.afterMs, MIN_SPAN_MS);
  return crashes.after >= MIN_CRASHES && crashes.after > 2 * expected + 3 * Math.sqrt(expected);
}
