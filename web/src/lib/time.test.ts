import { expect, test } from 'vitest';
import { formatRelative, formatTime } from './time.ts';

test('the hour that daylight saving repeats is told apart by its zone', () => {
  expect(formatTime('2026-10-25T00:00:00Z', 'minute', 'Europe/Brussels')).toMatch(/02:00 CEST$/);
  expect(formatTime('2026-10-25T01:00:00Z', 'minute', 'Europe/Brussels')).toMatch(/02:00 CET$/);
});

test.each([
  [-3, 'just now'],
  [-45, '45 s ago'],
  [-3599, '59 min ago'],
  [-3 * 86_400, '3 days ago'],
  [240, 'in 4 min'],
])('%i seconds from now reads as %s', (seconds, text) => {
  const nowMs = Date.UTC(2027, 0, 1);
  expect(formatRelative(nowMs + seconds * 1000, nowMs)).toBe(text);
});
