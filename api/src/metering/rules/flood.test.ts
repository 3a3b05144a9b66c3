import { DAY_MS, HOUR_MS, MINUTE_MS } from '@sublet/schemas/durations';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { advanceHorizon, BURST_MESSAGES, FloodMeter, TOLERATED_SURPLUS_MESSAGES } from './flood.ts';

const NOW_MS = 100 * DAY_MS;

function send(meter, count, { device = 'a', sizeBytes = 500, nowMs = NOW_MS, waitedMs = 0 } = {}) {
  const verdicts = { allowed: 0, surplus: 0, flood: 0 };
  for (let n = 0; n < count; n++) {
    verdicts[meter.charge(device, sizeBytes, nowMs - waitedMs, nowMs)]++;
  }
  return verdicts;
}

test('a burst is allowed, a little more is surplus, and the next is a flood', () => {
  const meter = new FloodMeter();
  expect(send(meter, BURST_MESSAGES).allowed).toBe(BURST_MESSAGES);
  expect(send(meter, TOLERATED_SURPLUS_MESSAGES).surplus).toBe(TOLERATED_SURPLUS_MESSAGES);
  expect(send(meter, 1).flood).toBe(1);
  expect(send(meter, 1, { device: 'b' }).allowed).toBe(1);
});

test('large messages are counted by their bytes', () => {
  const verdicts = send(new FloodMeter(), 3000, { sizeBytes: 64 * 1024 });
  expect(verdicts.allowed).toBe(2500);
  expect(verdicts.flood).toBeGreaterThan(0);
});

test('a flood leaves no debt beyond the burst, however long it was', () => {
  const meter = new FloodMeter();
  send(meter, 50 * BURST_MESSAGES);
  expect(send(meter, 100, { nowMs: NOW_MS + 2 * MINUTE_MS }).allowed).toBe(100);
});

test('idle time saves up no more than the burst', () => {
  const meter = new FloodMeter();
  send(meter, 1, { nowMs: NOW_MS - 5 * MINUTE_MS });
  expect(send(meter, 2 * BURST_MESSAGES).allowed).toBe(BURST_MESSAGES);
});

test('the backlog of an honest device is allowed, however long the outage', () => {
  const outages = fc.record({
    waitedMs: fc.integer({ min: 0, max: DAY_MS }),
    perSecond: fc.integer({ min: 1, max: 10 }),
  });
  const isAllowed = fc.property(outages, ({ waitedMs, perSecond }) => {
    const count = Math.floor(waitedMs / 1000) * perSecond;
    const sizeBytes = Math.floor((64 * 1024) / perSecond);
    expect(send(new FloodMeter(), count, { waitedMs, sizeBytes }).allowed).toBe(count);
  });
  fc.assert(isAllowed, { seed: 7, numRuns: 20 });
});

test('a flood during an outage is still a flood', () => {
  const verdicts = send(new FloodMeter(), 100_000, { waitedMs: HOUR_MS });
  expect(verdicts.allowed).toBe(BURST_MESSAGES + 36_000);
  expect(verdicts.flood).toBeGreaterThan(0);
});

test('a clock that is set back makes no flooders', () => {
  const meter = new FloodMeter();
  meter.charge('other', 500, NOW_MS - HOUR_MS, NOW_MS - HOUR_MS);
  send(meter, 10);
  expect(send(meter, 10, { nowMs: NOW_MS - HOUR_MS }).allowed).toBe(10);
});

test('devices that owe nothing are forgotten', () => {
  const meter = new FloodMeter();
  send(meter, 1, { device: 'quiet' });
  send(meter, BURST_MESSAGES, { device: 'busy' });
  send(meter, 1, { device: 'late', nowMs: NOW_MS + 15 * MINUTE_MS });
  expect(meter.trackedDevices).toBe(2);
});

test('a pause within a backlog keeps nearly all of the outage', () => {
  expect(advanceHorizon(NOW_MS - DAY_MS, DAY_MS, NOW_MS)).toBe(NOW_MS - DAY_MS + 5 * MINUTE_MS);
  expect(advanceHorizon(NOW_MS - DAY_MS, 100, NOW_MS)).toBe(NOW_MS - DAY_MS + 1000);
  expect(advanceHorizon(NOW_MS - 100, 100, NOW_MS)).toBe(NOW_MS);
});
