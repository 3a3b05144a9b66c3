import { HOUR_MS } from '@sublet/schemas/durations';
import { expect, test } from 'vitest';
import { daySlices, presentRange, resolveRange } from './buckets.ts';

function range(from, to, interval, timeZone = 'UTC') {
  return resolveRange({ from: new Date(from), to: new Date(to), interval, timeZone });
}

const hoursIn = ({ buckets }) => buckets.map(({ fromMs, toMs }) => (toMs - fromMs) / HOUR_MS);

test('a range widens to whole hours', () => {
  expect(presentRange(range('2027-01-01T10:20Z', '2027-01-01T11:01Z'))).toMatchObject({
    from: '2027-01-01T10:00:00.000Z',
    to: '2027-01-01T12:00:00.000Z',
    interval: 'hour',
  });
});

test('days follow daylight saving', () => {
  const zone = 'Europe/Brussels';
  const spring = range('2026-03-28T00:00+01:00', '2026-03-31T00:00+02:00', 'day', zone);
  const autumn = range('2026-10-24T00:00+02:00', '2026-10-27T00:00+01:00', 'day', zone);
  expect(hoursIn(spring)).toEqual([24, 23, 24]);
  expect(hoursIn(autumn)).toEqual([24, 25, 24]);
});

test('in a half-hour zone, neighbouring days share no hour', () => {
  const first = range('2027-01-01T00:00+05:30', '2027-01-03T00:00+05:30', 'day', 'Asia/Kolkata');
  const next = range('2027-01-03T00:00+05:30', '2027-01-04T00:00+05:30', 'day', 'Asia/Kolkata');
  expect(hoursIn(first)).toEqual([24, 24]);
  expect(first.toMs).toBe(next.fromMs);
});

test('weeks begin on Monday, and months on the first', () => {
  expect(hoursIn(range('2027-01-01', '2027-01-12', 'week'))).toEqual([72, 168, 24]);
  expect(hoursIn(range('2027-01-31', '2027-03-02', 'month'))).toEqual([24, 672, 24]);
});

test('a local day is cut at UTC midnight', () => {
  const day = range('2027-01-02T00:00+09:00', '2027-01-03T00:00+09:00', 'day', 'Asia/Tokyo');
  expect(daySlices(day.buckets, Infinity)).toEqual([
    { day: '2027-01-01', bucket: 0, fromHour: 15, toHour: 24 },
    { day: '2027-01-02', bucket: 0, fromHour: 0, toHour: 15 },
  ]);
});

test('a backward range, and one of too many points, are refused by field', () => {
  expect(() => range('2027-01-02', '2027-01-01')).toThrow('to: must be later');
  expect(() => range('2026-01-01', '2027-01-01', 'hour')).toThrow('interval: makes over');
});
