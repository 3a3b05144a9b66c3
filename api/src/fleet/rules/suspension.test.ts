import { DAY_MS } from '@sublet/schemas/durations';
import { expect, test } from 'vitest';
import { nextSuspension } from './suspension.ts';

test.each([
  { previous: undefined, nowMs: 0, strikes: 1, minutes: 1 },
  { previous: { strikes: 1, endsAtMs: 0 }, nowMs: 1000, strikes: 2, minutes: 2 },
  { previous: { strikes: 5, endsAtMs: 0 }, nowMs: DAY_MS - 1, strikes: 6, minutes: 32 },
  { previous: { strikes: 6, endsAtMs: 0 }, nowMs: 0, strikes: 7, minutes: 60 },
  { previous: { strikes: 5000, endsAtMs: 0 }, nowMs: 0, strikes: 5001, minutes: 60 },
  { previous: { strikes: 6, endsAtMs: 0 }, nowMs: DAY_MS, strikes: 1, minutes: 1 },
])('strike $strikes lasts $minutes min', ({ previous, nowMs, strikes, minutes }) => {
  expect(nextSuspension(previous, nowMs)).toEqual({ strikes, lengthMs: minutes * 60_000 });
});
