import { isTimeZone, rangeLabels, type RangeName, resolveRange } from './range.ts';
import { viewerTimeZone } from './time.ts';
import { keyOf, useUrlState } from './url-state.ts';
import { useNow } from './use-now.ts';

// Every zone's hours and days begin on a quarter of an hour.
const QUARTER_HOUR_MS = 15 * 60_000;

export type ChosenRange = ReturnType<typeof useRange>;

/** The range in the URL. It moves on by itself while the page stays open. */
export function useRange(fallback: RangeName) {
  const [url] = useUrlState();
  const nowMs = useNow(QUARTER_HOUR_MS);

  const name = keyOf(rangeLabels, url.range) ?? fallback;
  const timeZone = url.tz && isTimeZone(url.tz) ? url.tz : viewerTimeZone;
  const choice = { name, timeZone, firstDay: url.from, lastDay: url.to };
  const { firstDay, lastDay, ...query } = resolveRange(choice, nowMs);

  return {
    name,
    firstDay,
    lastDay,
    query: { ...query, interval: name === '12m' ? ('month' as const) : undefined },
    /** Carries the range to another page. */
    search: { range: name, from: url.from, to: url.to, tz: url.tz },
  };
}
