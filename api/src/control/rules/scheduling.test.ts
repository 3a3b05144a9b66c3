import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { cpuShares } from './cpu-shares.ts';
import { changedShares } from './impact.ts';
import { tickRates } from './workload.ts';

const standard = { kind: 'shared', weight: 1, sliceMs: 2000, budgetMs: null, periodMs: null };
const priority = { ...standard, weight: 4 };
const spot = { ...standard, kind: 'spot' };
const deadline = { ...standard, kind: 'deadline', budgetMs: 100, periodMs: 1000 };
const awake = { policy: 'cooperative', sliceMs: 2000, roundsPerWake: 1, sleepMs: 0 };

const near = (...values) => values.map((value) => expect.closeTo(value, 9));
const hungry = (...tiers) => tiers.map((tier) => ({ tier, wants: 1 }));

describe('shares of a device', () => {
  test('budgets come first, weights divide the rest, and spot gets nothing', () => {
    const shares = cpuShares('cooperative', hungry(standard, spot, priority, deadline));
    expect(shares).toEqual(near(0.18, 0, 0.72, 0.1));
  });

  test('spot gets what deadlines leave, and a deadline never more than its budget', () => {
    expect(cpuShares('cooperative', hungry(spot, deadline, spot))).toEqual(near(0.45, 0.1, 0.45));
    expect(cpuShares('cooperative', hungry(deadline))).toEqual(near(0.1));
  });

  test('round robin is equal whatever the tiers and the need', () => {
    const tasks = [{ tier: spot, wants: 0 }, ...hungry(priority)];
    expect(cpuShares('round_robin', tasks)).toEqual([0.5, 0.5]);
  });

  test('what a task leaves passes to the others', () => {
    const tasks = [...hungry(standard), { tier: priority, wants: 0.1 }];
    expect(cpuShares('cooperative', tasks)).toEqual(near(0.9, 0.1));
  });

  test('nobody gets more than it wants, and the CPU idles only when all but deadlines are content', () => {
    const contender = fc.record({
      tier: fc.constantFrom(standard, priority, spot, deadline),
      wants: fc.integer({ min: 0, max: 100 }).map((percent) => percent / 100),
    });
    const property = fc.property(fc.array(contender, { maxLength: 16 }), (tasks) => {
      const shares = cpuShares('cooperative', tasks);
      const limits = tasks.map(({ tier, wants }) => Math.min(wants, tier === deadline ? 0.1 : 1));
      const sum = (values) => values.reduce((total, value) => total + value, 0);

      expect(shares.every((share, n) => share >= 0 && share <= limits[n])).toBe(true);
      expect(sum(shares)).toBeCloseTo(Math.min(1, sum(limits)), 9);
    });
    fc.assert(property, { seed: 4 });
  });
});

describe('expected ticks', () => {
  const present = { fleet: awake, tiers: [standard, standard] };
  const promoted = { fleet: awake, tiers: [priority, standard] };
  const light = { duty: 1, used: [0.1, 0.2] };

  test('light tasks keep their pace in a higher tier', () => {
    expect(tickRates(promoted, present, light)).toEqual(near(0.1, 0.2));
  });

  test('tasks that were held back, or never reported, take their new share', () => {
    expect(tickRates(promoted, present, { duty: 1, used: [0.5, 0.49] })).toEqual(near(0.8, 0.2));
    expect(tickRates(promoted, present, { duty: null, used: [null, null] })).toEqual(
      near(0.8, 0.2),
    );
  });

  test('round robin bills whole slices, and so lengthens a wake', () => {
    const fleet = { ...awake, sleepMs: 6000 };
    const sleeping = { ...present, fleet };
    const roundRobin = { ...present, fleet: { ...fleet, policy: 'round_robin' } };
    const observed = { ...light, duty: 0.1 };

    expect(tickRates(sleeping, sleeping, observed)).toEqual(near(0.01, 0.02));
    // Two slices of 2 s in every 10 s.
    expect(tickRates(roundRobin, sleeping, observed)).toEqual(near(0.2, 0.2));
    expect(tickRates(present, sleeping, observed)).toEqual(near(0.1, 0.2));
  });
});

test('mixes with the same outcome for a task are counted together', () => {
  const task = (tier) => ({ tenant: 'acme', tier });
  const before = {
    fleets: new Map([['f', awake]]),
    tiers: new Map(Object.entries({ standard, priority })),
    tasks: new Map(['a', 'b', 'c'].map((id) => [id, task('standard')])),
  };
  const after = { ...before, tasks: new Map(before.tasks).set('a', task('priority')) };
  const mixes = [
    { fleet: 'f', tasks: ['a'], deviceCount: 7 },
    { fleet: 'f', tasks: ['a', 'b'], deviceCount: 2 },
    { fleet: 'f', tasks: ['a', 'c'], deviceCount: 3 },
  ];

  expect(changedShares(mixes, { before, after })).toMatchObject([
    { task: 'a', before: 0.5, after: 0.8, deviceCount: 5 },
    { task: 'b', before: 0.5, after: 0.2, deviceCount: 2 },
    { task: 'c', before: 0.5, after: 0.2, deviceCount: 3 },
  ]);
});
