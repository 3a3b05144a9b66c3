import { expect, test } from 'vitest';
import { resolveRange } from './range.ts';

const nowMs = Date.parse('2027-03-31T22:30:00Z');
const brussels = (choice) => resolveRange({ timeZone: 'Europe/Brussels', ...choice }, nowMs);
const hoursIn = ({ from, to }) => (Date.parse(to) - Date.parse(from)) / 3_600_000;

test('the last 24 hours are whole UTC hours and include this one, in any zone', () => {
  expect(resolveRange({ name: '24h', timeZone: 'Asia/Kolkata' }, nowMs)).toMatchObject({
    from: '2027-03-30T23:00:00Z',
    to: '2027-03-31T23:00:00Z',
  });
});

test("months are the viewer's, which may already be the next one", () => {
  expect(brussels({ name: 'month' })).toMatchObject({
    firstDay: '2027-04-01',
    lastDay: '2027-04-01',
  });
  expect(brussels({ name: 'last-month' })).toMatchObject({
    from: '2027-02-28T23:00:00Z',
    to: '2027-03-31T22:00:00Z',
  });
});

test.each([
  ['2027-03-28', 23],
  ['2026-10-25', 25],
])('%s has %i hours', (day, hours) => {
  expect(hoursIn(brussels({ name: 'custom', firstDay: day, lastDay: day }))).toBe(hours);
});

test('dates in the wrong order are swapped', () => {
  const range = brussels({ name: 'custom', firstDay: '2027-01-09', lastDay: '2027-01-02' });
  expect(range).toMatchObject({ firstDay: '2027-01-02', lastDay: '2027-01-09' });
});

test('dates that do not exist fall back to today', () => {
  const range = brussels({ name: 'custom', firstDay: '2027-02-30', lastDay: 'soon' });
  expect(range).toMatchObject({ firstDay: '2027-04-01', lastDay: '2027-04-01' });
});
