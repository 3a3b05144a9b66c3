import { MINUTE_MS } from '@sublet/schemas/durations';
import { describe, expect, test } from 'vitest';
import { SimulatedDevice } from './device.ts';
import { shareCpu } from './scheduler.ts';

const START_MS = Date.UTC(2027, 0, 4);
const minute = (count) => START_MS + count * MINUTE_MS;

const standard = { tier: 'standard', kind: 'shared', weight: 1, sliceMs: 2000 };
const priority = { ...standard, tier: 'priority', weight: 4 };
const spot = { ...standard, tier: 'spot', kind: 'spot' };
const deadline = { ...standard, tier: 'deadline', kind: 'deadline', budgetMs: 150, periodMs: 1000 };

function newDevice(profile = {}) {
  const calm = { busyness: 1, rebootsPerDay: 0, powerLossesPerDay: 0 };
  const pace = { reportEveryMs: 500, awakeShare: 1 };
  return new SimulatedDevice({ ...calm, ...pace, ...profile }, 'seed', START_MS);
}

/** Tasks `a` and `b`, with changes to `a` and to the rest. */
function state(version, changesToA = {}, changes = {}) {
  const task = { tier: 'standard', banned: false, stackBytes: 0, memoryBytes: 0 };
  return {
    version,
    tasks: [
      { ...task, task: 'a', ...changesToA },
      { ...task, task: 'b' },
    ],
    tiers: [standard, priority],
    scheduler: { policy: 'cooperative', sliceMs: 2000, roundsPerWake: 1 },
    sleepMs: 0,
    reportIntervalMs: MINUTE_MS,
    ...changes,
  };
}

function obeying(desired, profile = {}) {
  const device = newDevice(profile);
  device.obey(desired);
  return (minutes, heard = undefined) => device.runUntil(minute(minutes), heard).reports.at(-1);
}

test('a ban starts when it is heard, is confirmed at once, and spares the neighbour', () => {
  const reportAt = obeying(state(1));

  const atBan = reportAt(1, state(2, { banned: true, banCause: 'budget' }));
  const later = reportAt(2);

  expect(atBan).toMatchObject({ desiredVersion: 2, ack: true });
  expect(atBan.banned).toEqual([{ task: 'a', cause: 'budget' }]);
  expect(atBan.tasks[0].ticks).toBeGreaterThan(0);
  expect(later.tasks[0].ticks).toBe(atBan.tasks[0].ticks);
  expect(later.tasks[1].ticks).toBeGreaterThan(atBan.tasks[1].ticks);
});

test('an older version is ignored', () => {
  const report = obeying(state(5))(1, state(4, { banned: true }));

  expect(report).toMatchObject({ desiredVersion: 5, banned: [] });
});

test('a ban with an end runs out by itself', () => {
  const reportAt = obeying(state(1, { banned: true, bannedUntil: minute(2) }));

  expect(reportAt(1).banned).toEqual([{ task: 'a', cause: 'operator', remainingMs: MINUTE_MS }]);
  expect(reportAt(2).tasks[0].ticks).toBe(0);
  expect(reportAt(3).tasks[0].ticks).toBeGreaterThan(0);
});

test('a clearing drops the automatic ban once, and not the next one', () => {
  const workload = { share: 0.1, peakHour: 0, swing: 0, weekend: 1, crashesPerDay: 1e9 };
  const reportAt = obeying(state(1), { workloads: new Map([['a', workload]]) });

  expect(reportAt(1).banned).toMatchObject([{ task: 'a', cause: 'crash' }]);
  expect(reportAt(1.25, state(2, { banClearedIn: 2 })).banned).toEqual([]);
  expect(reportAt(1.5, state(3, { banClearedIn: 2 })).banned).toHaveLength(1);
});

test('ticks stay in the old tier up to the change, and go to the new one after', () => {
  const reportAt = obeying(state(1));

  const [before] = reportAt(1, state(2, { tier: 'priority' })).tasks;
  const after = reportAt(2).tasks.filter(({ task }) => task === 'a');

  expect(after).toMatchObject([before, { tier: 'priority' }]);
  expect(after.every(({ ticks }) => ticks > 0)).toBe(true);
});

test('a sleeper wakes for its rounds, and reports at the first wake past its interval', () => {
  const report = obeying(state(1, {}, { sleepMs: 20_800 }))(5);

  expect(report).toMatchObject({ sleeping: true, nextReportMs: 75_000, wakeCycles: 12 });
  expect(Math.abs(report.sleepMs - 12 * 20_800)).toBeLessThanOrEqual(1);
});

test("a pace of its own lasts until the fleet's is changed", () => {
  const reportAt = obeying(state(1), { startsAtOwnPace: true });

  expect(reportAt(1, state(2)).nextReportMs).toBe(500);
  expect(reportAt(2, state(3, {}, { reportIntervalMs: 7000 })).nextReportMs).toBe(7000);
});

describe('the scheduler', () => {
  function percents(policy, ...wishes) {
    const demands = wishes.map(([tier, wanted]) => ({ tier, wanted, allowed: 1 }));
    return shareCpu(demands, policy).map((share) => Math.round(share * 1000) / 10);
  }

  test('serves a deadline budget first, then weights, and leaves spot nothing', () => {
    const greedy = [spot, standard, priority, deadline].map((tier) => [tier, 1]);

    expect(percents('cooperative', ...greedy)).toEqual([0, 16, 64, 15]);
  });

  test('passes on what a task does not want', () => {
    expect(percents('cooperative', [priority, 0.1], [standard, 0.6], [spot, 1])).toEqual([
      10, 60, 25,
    ]);
  });

  test('bills whole, equal slices under round robin', () => {
    expect(percents('round_robin', [priority, 0.01], [spot, 1])).toEqual([47.5, 47.5]);
  });
});
