import { plural } from './format.ts';

export const viewerTimeZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

const clock = { hour: '2-digit', minute: '2-digit' } as const;
const date = { day: 'numeric', month: 'short', year: 'numeric' } as const;

const styles = {
  exact: { ...date, ...clock, second: '2-digit', timeZoneName: 'short' },
  minute: { ...date, ...clock, timeZoneName: 'short' },
  clock,
  second: { ...clock, second: '2-digit' },
  date,
  weekday: { ...date, weekday: 'short' },
  day: { day: 'numeric', month: 'short' },
  month: { month: 'short', year: 'numeric' },
  year: { year: 'numeric' },
} satisfies Record<string, Intl.DateTimeFormatOptions>;

export type TimeStyle = keyof typeof styles;

// Making a formatter costs far more than using one, and a table uses hundreds.
const formatters = new Map<string, Intl.DateTimeFormat>();

export function formatTime(
  at: string | number,
  style: TimeStyle,
  timeZone = viewerTimeZone,
): string {
  const key = `${style} ${timeZone}`;
  const formatter =
    formatters.get(key) ?? new Intl.DateTimeFormat('en-GB', { ...styles[style], timeZone });
  formatters.set(key, formatter);
  return formatter.format(new Date(at));
}

function roughly(seconds: number): string {
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  if (seconds < 2 * 86_400) return `${Math.floor(seconds / 3600)} h`;
  return plural(Math.floor(seconds / 86_400), 'day');
}

export function formatRelative(at: string | number, nowMs: number): string {
  const seconds = Math.round((new Date(at).getTime() - nowMs) / 1000);
  if (Math.abs(seconds) < 10) return seconds > 5 ? 'in a moment' : 'just now';
  return seconds < 0 ? `${roughly(-seconds)} ago` : `in ${roughly(seconds)}`;
}
