import { DAY_MS, HOUR_MS } from '@sublet/schemas/durations';
import type { Interval, RangeQuery } from '@sublet/schemas/http/usage';
import { Temporal } from 'temporal-polyfill';
import { invalidField } from '../../platform/http/problem.ts';
import { type Span, startOfHourMs } from '../rules/spans.ts';

const MAX_BUCKETS = 2500;

export interface Range extends Span {
  interval: Interval;
  timeZone: string;
  /** They touch, and cover the range. All begin and end on UTC hours, as usage is stored. */
  buckets: Span[];
}

/** The hours from `fromHour` up to `toHour` of one UTC day, all in one bucket. */
export interface DaySlice {
  day: string;
  bucket: number;
  fromHour: number;
  toHour: number;
}

function intervalFor(durationMs: number): Interval {
  if (durationMs <= 3 * DAY_MS) return 'hour';
  if (durationMs <= 400 * DAY_MS) return 'day';
  return durationMs <= 3660 * DAY_MS ? 'month' : 'year';
}

function localDate(instantMs: number, timeZone: string): Temporal.PlainDate {
  const instant = Temporal.Instant.fromEpochMilliseconds(instantMs);
  return instant.toZonedDateTimeISO(timeZone).toPlainDate();
}

function midnightMs(date: Temporal.PlainDate, timeZone: string): number {
  return date.toZonedDateTime(timeZone).epochMilliseconds;
}

function startOfNext(interval: Exclude<Interval, 'hour'>, date: Temporal.PlainDate) {
  switch (interval) {
    case 'day':
      return date.add({ days: 1 });
    case 'week':
      return date.add({ days: 8 - date.dayOfWeek });
    case 'month':
      return date.with({ day: 1 }).add({ months: 1 });
    case 'year':
      return date.with({ month: 1, day: 1 }).add({ years: 1 });
  }
}

function endOfBucketMs(startMs: number, interval: Interval, timeZone: string): number {
  if (interval === 'hour') return startMs + HOUR_MS;
  // Where midnight falls inside a UTC hour, that hour belongs to the new day.
  const date = localDate(startMs + HOUR_MS - 1, timeZone);
  return startOfHourMs(midnightMs(startOfNext(interval, date), timeZone));
}

export function resolveRange({ from, to, timeZone, ...query }: RangeQuery): Range {
  if (to <= from) throw invalidField('to', 'must be later than from');

  const fromMs = startOfHourMs(from.getTime());
  // A range that ends at midnight must not share an hour with the one that begins there.
  const endsAtMidnight = to.getTime() === midnightMs(localDate(to.getTime(), timeZone), timeZone);
  const lastMs = to.getTime() + (endsAtMidnight ? 0 : HOUR_MS - 1);
  const toMs = Math.max(startOfHourMs(lastMs), fromMs + HOUR_MS);
  const interval = query.interval ?? intervalFor(toMs - fromMs);

  const buckets: Span[] = [];
  let startMs = fromMs;
  while (startMs < toMs) {
    if (buckets.length === MAX_BUCKETS) {
      const advice = 'choose a longer interval or a shorter range';
      throw invalidField('interval', `makes over ${MAX_BUCKETS} points: ${advice}`);
    }
    const endMs = Math.min(endOfBucketMs(startMs, interval, timeZone), toMs);
    buckets.push({ fromMs: startMs, toMs: endMs });
    startMs = endMs;
  }
  return { fromMs, toMs, interval, timeZone, buckets };
}

export function isoDay(instantMs: number): string {
  return new Date(instantMs).toISOString().slice(0, 10);
}

/** Cuts buckets at UTC midnights, to match the rollups' rows. Days after `lastMs` are left out. */
export function daySlices(buckets: readonly Span[], lastMs: number): DaySlice[] {
  return buckets.flatMap(({ fromMs, toMs }, bucket) => {
    const slices: DaySlice[] = [];
    const firstDayMs = Math.floor(fromMs / DAY_MS) * DAY_MS;
    for (let dayMs = firstDayMs; dayMs < toMs && dayMs <= lastMs; dayMs += DAY_MS) {
      slices.push({
        day: isoDay(dayMs),
        bucket,
        fromHour: Math.max(fromMs - dayMs, 0) / HOUR_MS,
        toHour: Math.min(toMs - dayMs, DAY_MS) / HOUR_MS,
      });
    }
    return slices;
  });
}

export function presentRange({ fromMs, toMs, interval, timeZone, buckets }: Range) {
  return {
    from: new Date(fromMs).toISOString(),
    to: new Date(toMs).toISOString(),
    interval,
    timeZone,
    buckets: buckets.map((bucket) => new Date(bucket.fromMs).toISOString()),
  };
}
