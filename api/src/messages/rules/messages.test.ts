import { HOUR_MS } from '@sublet/schemas/durations';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { numbersIn, textOf } from './payload.ts';
import { spend, usedBytes } from './quota.ts';

const START_MS = Date.UTC(2027, 0, 1);

test.each([
  ['-21.500', { value: -21.5 }],
  [' 7\n', { value: 7 }],
  ['1e3', { value: 1000 }],
  ['{"c":21.5,"unit":"C","on":true,"deep":{"x":1},"n":"3"}', { c: 21.5 }],
  ['{"a\\u0000":1,"\\ud800":2,"__proto__":3,"":4,"huge":1e999,"ok":5}', { ok: 5 }],
  ...['', ' ', '0x10', '1e999', 'NaN', '21 C', '[1]', 'null', '{"a":1', '{}'].map((text) => [
    text,
    null,
  ]),
])('the numbers in %j', (text, numbers) => {
  expect(numbersIn(Buffer.from(text))).toEqual(numbers);
});

test('text is the payload exactly, or nothing', () => {
  expect(textOf(Buffer.from('\ufeffa\0é'))).toBe('\ufeffa\0é');
  expect(textOf(Buffer.from([0x61, 0xff]))).toBeNull();
});

/** Offers `[bytes, madeAfterMs, nowMs]` in turn, and gives the bytes that fitted. */
function admitted(bytesPerHour, offers) {
  const allowance = { bytesPerHour, spentUntilMs: 0 };
  let total = 0;
  for (const offer of offers) {
    const untilMs = spend(allowance, ...offer);
    if (untilMs === undefined) continue;
    allowance.spentUntilMs = untilMs;
    total += offer[0];
  }
  return total;
}

test("a burst gets an hour's worth to the byte, and a backlog the hours that it waited too", () => {
  const offers = (waitedMs) => Array(1000).fill([33, START_MS - waitedMs, START_MS]);
  expect(admitted(33 * 7, offers(0))).toBe(33 * 7);
  expect(admitted(33 * 7, offers(3 * HOUR_MS))).toBe(33 * 28);
  expect(admitted(0, offers(3 * HOUR_MS))).toBe(0);
});

test('no pattern of sending gets more than the quota for its time, and one hour more', () => {
  const steps = fc.array(fc.tuple(fc.integer({ min: 32, max: 544 }), fc.nat(60_000)), {
    minLength: 100,
  });
  const property = fc.property(fc.integer({ min: 1, max: 5000 }), steps, (bytesPerHour, sent) => {
    let nowMs = START_MS;
    const offers = sent.map(([bytes, gapMs]) => [bytes, (nowMs += gapMs), nowMs]);
    const hours = 1 + (nowMs + 1 - START_MS) / HOUR_MS;
    expect(admitted(bytesPerHour, offers)).toBeLessThanOrEqual(bytesPerHour * hours);
  });
  fc.assert(property, { seed: 1 });
});

test('what was used comes back over the hour', () => {
  const allowance = { bytesPerHour: 1000, spentUntilMs: START_MS };
  const usedAfter = (hours) => usedBytes(allowance, START_MS + hours * HOUR_MS);
  expect([0, 0.25, 2].map(usedAfter)).toEqual([1000, 750, 0]);
});
