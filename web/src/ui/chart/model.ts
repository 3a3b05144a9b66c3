import { formatCount, formatDuration, type Whole } from '../../lib/format.ts';
import { formatTime } from '../../lib/time.ts';

export interface Series {
  key: string;
  label: string;
  colour: string;
  points: string[];
}

export interface TimeAxis {
  buckets: string[];
  interval: 'hour' | 'day' | 'week' | 'month' | 'year';
  timeZone: string;
  to?: string;
  /** Present when retention has removed the range's figures before this time. */
  keptFrom?: string;
}

export interface Unit {
  format: (value: Whole) => string;
  /** For a unit that `format` rounds. */
  exact?: (value: Whole) => string;
  /** The gaps between grid lines that read well in this unit. */
  steps: number[];
}

/** More bands than this cannot be told apart. */
export const CHARTED_GROUPS = 10;

const decimalSteps = Array.from({ length: 16 }, (_, power) =>
  [1, 2, 5].map((digit) => digit * 10 ** power),
).flat();
const clockSteps = [1, 2, 5, 10, 15, 30];

export const countUnit: Unit = { format: formatCount, steps: decimalSteps };

export const durationUnit: Unit = {
  format: formatDuration,
  exact: formatCount,
  steps: [
    ...decimalSteps.filter((ms) => ms < 1000),
    ...clockSteps.map((seconds) => seconds * 1000),
    ...clockSteps.map((minutes) => minutes * 60_000),
    ...decimalSteps.map((hours) => hours * 3_600_000),
  ],
};

/** A bucket's full name, for a tooltip or a table. */
export function bucketName({ interval, timeZone }: TimeAxis, start: string): string {
  if (interval === 'hour') return formatTime(start, 'minute', timeZone);
  if (interval === 'day') return formatTime(start, 'weekday', timeZone);
  if (interval === 'week') return `Week of ${formatTime(start, 'date', timeZone)}`;
  return formatTime(start, interval, timeZone);
}

export function tickName({ interval, timeZone, buckets }: TimeAxis, start: string): string {
  if (interval === 'month' || interval === 'year') return formatTime(start, interval, timeZone);
  const day = formatTime(start, 'day', timeZone);
  if (interval !== 'hour') return day;

  const clock = formatTime(start, 'clock', timeZone);
  return buckets.length > 25 ? `${day} ${clock}` : clock;
}

/** The top edge of each series when they are stacked in order. Only drawing uses floats. */
export function stack(series: Series[]): number[][] {
  let below: number[] = [];
  return series.map(({ points }) => {
    below = points.map((point, index) => Number(point) + (below[index] ?? 0));
    return below;
  });
}
