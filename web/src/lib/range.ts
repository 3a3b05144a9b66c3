import { Temporal } from 'temporal-polyfill';

export const rangeLabels = {
  '24h': 'Last 24 hours',
  '7d': 'Last 7 days',
  '30d': 'Last 30 days',
  month: 'This month',
  'last-month': 'Last month',
  '12m': 'Last 12 months',
  custom: 'Custom dates',
};

export type RangeName = keyof typeof rangeLabels;

/** A range as the URL holds it. Custom dates are `YYYY-MM-DD`, and include both days. */
export interface RangeChoice {
  name: RangeName;
  timeZone: string;
  firstDay?: string | undefined;
  lastDay?: string | undefined;
}

export interface Range {
  from: string;
  to: string;
  timeZone: string;
  firstDay: string;
  lastDay: string;
}

export function isTimeZone(name: string): boolean {
  try {
    new Intl.DateTimeFormat('en', { timeZone: name });
    return true;
  } catch {
    return false;
  }
}

export function parseDay(text: string | undefined): Temporal.PlainDate | undefined {
  // A year that is still being typed, such as 0002, is not yet a date.
  if (!text || !/^2\d{3}-\d\d-\d\d$/.test(text)) return undefined;
  try {
    return Temporal.PlainDate.from(text);
  } catch {
    return undefined;
  }
}

type Days = [first: Temporal.PlainDate, last: Temporal.PlainDate];

function daysOf(choice: RangeChoice, today: Temporal.PlainDate): Days {
  const monthStart = today.with({ day: 1 });
  switch (choice.name) {
    case '7d':
      return [today.subtract({ days: 6 }), today];
    case 'month':
      return [monthStart, today];
    case 'last-month':
      return [monthStart.subtract({ months: 1 }), monthStart.subtract({ days: 1 })];
    case '12m':
      return [monthStart.subtract({ months: 11 }), today];
    case 'custom': {
      const last = parseDay(choice.lastDay) ?? today;
      const first = parseDay(choice.firstDay) ?? last;
      return Temporal.PlainDate.compare(first, last) > 0 ? [last, first] : [first, last];
    }
    default:
      return [today.subtract({ days: 29 }), today];
  }
}

function between(from: Temporal.ZonedDateTime, to: Temporal.ZonedDateTime): Range {
  return {
    from: from.toInstant().toString(),
    to: to.toInstant().toString(),
    timeZone: from.timeZoneId,
    firstDay: from.toPlainDate().toString(),
    lastDay: to.subtract({ seconds: 1 }).toPlainDate().toString(),
  };
}

/** Whole UTC hours or whole local days, so the answer holds still until the next one begins. */
export function resolveRange(choice: RangeChoice, nowMs: number): Range {
  const { timeZone } = choice;
  const now = Temporal.Instant.fromEpochMilliseconds(nowMs);

  if (choice.name === '24h') {
    const hourStart = now.round({ smallestUnit: 'hour', roundingMode: 'floor' });
    const end = hourStart.add({ hours: 1 }).toZonedDateTimeISO(timeZone);
    return between(end.subtract({ hours: 24 }), end);
  }

  const [first, last] = daysOf(choice, now.toZonedDateTimeISO(timeZone).toPlainDate());
  return between(first.toZonedDateTime(timeZone), last.add({ days: 1 }).toZonedDateTime(timeZone));
}
