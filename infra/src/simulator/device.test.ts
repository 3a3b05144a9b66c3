import { DAY_MS, HOUR_MS, MINUTE_MS } from '@sublet/schemas/durations';
import { report as reportSchema } from '@sublet/schemas/mqtt/report';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BadLink } from './bad-link.ts';
import { SimulatedDevice } from './device.ts';
import { hoursBetween } from './time.ts';

const MONDAY_MS = Date.UTC(2027, 0, 4);
const steady = {
  reportEveryMs: MINUTE_MS,
  awakeShare: 1,
  busyness: 1,
  rebootsPerDay: 0,
  powerLossesPerDay: 0,
};
const workload = { share: 0.2, peakHour: 14, swing: 0.8, weekend: 1, crashesPerDay: 0 };

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const ticksOf = (report) => sum(report.tasks.map(({ ticks }) => ticks));

function deviceRunning(tasks, profile = {}) {
  const device = new SimulatedDevice({ ...steady, ...profile }, 'seed', MONDAY_MS);
  device.setTasks(tasks.map((task) => ({ task: 'a', tier: 'standard', workload, ...task })));
  return device;
}

describe('any device', () => {
  const between = (min, max) => fc.double({ min, max, noNaN: true });
  const anyTask = fc.record({
    task: fc.constantFrom(...'abcdefghijklmnopqrst'),
    tier: fc.constantFrom('spot', 'standard', 'priority', 'deadline'),
    workload: fc.record({
      share: between(0, 1),
      peakHour: fc.nat(23),
      swing: between(0, 1),
      weekend: between(0, 2),
      crashesPerDay: fc.nat(100),
    }),
  });
  const anyLife = fc.record({
    seed: fc.string(),
    profile: fc.record({
      reportEveryMs: fc.integer({ min: 100, max: HOUR_MS }),
      awakeShare: fc.constantFrom(1, 0.3, 0.01),
      busyness: between(0.1, 3),
      rebootsPerDay: fc.nat(10),
      powerLossesPerDay: fc.nat(10),
    }),
    steps: fc.array(
      fc.record({
        spanMs: fc.oneof(fc.integer({ min: -5, max: 5 }), fc.nat(2 * HOUR_MS)),
        tasks: fc.uniqueArray(anyTask, { selector: ({ task }) => task }),
      }),
      { minLength: 1, maxLength: 30 },
    ),
  });

  function live({ seed, profile, steps }) {
    const device = new SimulatedDevice(profile, seed, MONDAY_MS);
    let nowMs = MONDAY_MS;
    const reports = steps.flatMap(({ spanMs, tasks }) => {
      device.setTasks(tasks);
      return device.runUntil((nowMs += spanMs)).reports;
    });
    return { device, reports: [...reports, device.finalReport()] };
  }

  const always = (check) => fc.assert(fc.property(anyLife, check), { seed: 1, numRuns: 100 });

  test('sends valid reports, the same ones for the same seed', () => {
    always((life) => {
      const { reports } = live(life);
      expect(reports.map((report) => reportSchema.parse(report))).toEqual(live(life).reports);
    });
  });

  test('never counts more ticks than it was awake for, and no counter falls', () => {
    always((life) => {
      const latest = new Map();
      for (const report of live(life).reports) {
        const before = latest.get(report.epoch) ?? { seq: 0, elapsedMs: 0, sleepMs: 0, tasks: [] };
        const awakeMs = report.elapsedMs - before.elapsedMs - (report.sleepMs - before.sleepMs);

        expect(report.seq).toBe(before.seq + 1);
        expect(ticksOf(report) - ticksOf(before)).toBeLessThanOrEqual(awakeMs);
        expect(before.tasks.every(({ ticks }, at) => report.tasks[at].ticks >= ticks)).toBe(true);
        latest.set(report.epoch, report);
      }
    });
  });

  test('ends each epoch with a final report, and those hold its true totals', () => {
    always((life) => {
      const { device, reports } = live(life);
      const finals = reports.filter((report) => report.final && report.ack);
      const entries = finals.flatMap(({ tasks }) => tasks);

      expect(finals).toHaveLength(new Set(reports.map(({ epoch }) => epoch)).size);
      for (const [task, ticks] of device.trueTicks) {
        const own = entries.filter((entry) => entry.task === task);
        expect(ticksOf({ tasks: own })).toBe(ticks);
      }
    });
  });
});

test('a task is busiest around its peak hour', () => {
  const device = deviceRunning([{}]);
  const hours = [...hoursBetween(MONDAY_MS, MONDAY_MS + DAY_MS)];
  const totals = hours.map((hourMs) => ticksOf(device.runUntil(hourMs).reports[0]));

  expect(totals[14] - totals[13]).toBeGreaterThan(4 * (totals[2] - totals[1]));
});

test('a sleeper counts its sleep and wake cycles, and says when it will be back', () => {
  const [report] = deviceRunning([{}], { awakeShare: 0.25 }).runUntil(MONDAY_MS + HOUR_MS).reports;

  expect(report).toMatchObject({
    sleepMs: 45 * MINUTE_MS,
    wakeCycles: 60,
    sleeping: true,
    nextReportMs: MINUTE_MS,
  });
});

test('each crash bans for twice as long, up to an hour, and a banned task does not run', () => {
  const device = deviceRunning([{ workload: { ...workload, crashesPerDay: 1e9 } }]);
  const banMinutes = [];
  let last;
  for (let minute = 1; minute <= 150; minute++) {
    const [report] = device.runUntil(MONDAY_MS + minute * MINUTE_MS).reports;
    if (report.events) {
      expect(report).toMatchObject({ ack: true, events: [{ kind: 'crash', task: 'a' }] });
      banMinutes.push(report.banned[0].remainingMs / MINUTE_MS);
    } else {
      expect(ticksOf(report)).toBe(ticksOf(last));
    }
    last = report;
  }

  expect(banMinutes).toEqual([1, 2, 4, 8, 16, 32, 60, 60]);
});

test('a new tier gets its own entry, and the epoch ends before a 65th', () => {
  const device = deviceRunning([]);
  const steps = Array.from({ length: 65 }, (_, index) => {
    device.setTasks([{ task: 'a', tier: `tier-${index}`, workload }]);
    return device.runUntil(MONDAY_MS + (index + 1) * MINUTE_MS);
  });

  const [ended, fresh] = steps[64].reports;
  expect([ended.final, ended.tasks.length, fresh.tasks.length]).toEqual([true, 64, 1]);
  expect(fresh.epoch).not.toBe(ended.epoch);
});

test('a bad link loses, repeats and reorders reports, and a good one does not', () => {
  const sent = Array.from({ length: 200 }, (_, seq) => seq);
  const through = (link) => sent.flatMap((seq) => link.carry({ seq }).arriving.map((r) => r.seq));

  const arrived = through(new BadLink('seed', 0.1));

  expect(new Set(arrived).size).toBeLessThan(sent.length);
  expect(arrived.length).toBeGreaterThan(new Set(arrived).size);
  expect(arrived).not.toEqual(arrived.toSorted((a, b) => a - b));
  expect(through(new BadLink('seed', 0))).toEqual(sent);
});
