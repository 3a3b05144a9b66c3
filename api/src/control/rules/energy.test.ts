import { HOUR_MS } from '@sublet/schemas/durations';
import { expect, test } from 'vitest';
import { averageMa, batteryLifeHours, shareEnergy } from './energy.ts';

const board = {
  awakeMa: 48,
  radioMa: 52,
  asleepMa: 6,
  radioMsPerReport: 3000,
  reportIntervalMs: 60_000,
  batteryMah: 2000,
  volts: 3,
};
const awake = { elapsedMs: HOUR_MS, sleepMs: 0, wakeCycles: 0 };

test('a device that stays awake has its radio on once in each interval', () => {
  expect(averageMa(awake, board)).toBeCloseTo(48 + 4 / 20);
  expect(batteryLifeHours(awake, board)).toBeCloseTo(2000 / 48.2);
  expect(batteryLifeHours(awake, { ...board, batteryMah: null })).toBeNull();
});

test('a sleeper reports at most once a wake, and never for longer than it is awake', () => {
  const sleeper = { elapsedMs: HOUR_MS, sleepMs: HOUR_MS * 0.99, wakeCycles: 6 };
  expect(averageMa(sleeper, board)).toBeCloseTo(0.005 * 48 + 0.005 * 52 + 0.99 * 6, 6);
  expect(averageMa({ ...sleeper, wakeCycles: 60 }, board)).toBeCloseTo(0.01 * 52 + 0.99 * 6, 6);
});

test('tenants have the energy of their ticks, and the rest is overhead', () => {
  const usage = [
    { tenant: 'small', ticks: HOUR_MS / 4 },
    { tenant: 'large', ticks: HOUR_MS / 2 },
  ];
  expect(shareEnergy([awake], usage, { ...board, radioMsPerReport: 0 })).toEqual({
    energyMwh: 144,
    tenants: [
      { tenant: 'large', energyMwh: 72, share: 0.5 },
      { tenant: 'small', energyMwh: 36, share: 0.25 },
    ],
    overhead: { energyMwh: 36, share: 0.25 },
  });
  expect(shareEnergy([], [], board).overhead).toEqual({ energyMwh: 0, share: 0 });
});
