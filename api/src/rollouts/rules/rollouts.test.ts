import fc from 'fast-check';
import { expect, test } from 'vitest';
import { UNDER_WAY } from './counts.ts';
import { nextStep } from './course.ts';
import { fail, Model, onlineDevice, proceed, queuedPart, release } from './model.fixture.ts';
import { observe, UNHEARD_OFFER_MS } from './progress.ts';
import { intoWaves, settingsFor } from './waves.ts';
import { detailOf } from './wording.ts';

const seeded = { seed: 6, numRuns: 120 };
const upTo = (max) => fc.integer({ min: 1, max });
const settings = fc.record({
  canary: upTo(3),
  waves: fc.subarray([10, 30, 60]).map((percentages) => [...percentages, 100]),
  maxConcurrent: upTo(4),
  soakSeconds: fc.nat(60),
  needsApproval: fc.boolean(),
  failurePercent: fc.nat(100),
  minSample: upTo(5),
  timeoutSeconds: upTo(600),
  waitSeconds: fc.nat(60),
});

const happenings = {
  allProceed: (model) => model.members.forEach(proceed),
  proceed: (_model, member) => proceed(member),
  fail: (_model, member) => fail(member),
  comeOrGo: (_model, { device }) => (device.isReachable = !device.isReachable),
  wait: (model) => (model.now = new Date(model.now.getTime() + 45_000)),
  pause: (model) => model.act('pause'),
  resume: (model) => model.act('resume'),
  approve: (model) => model.act('approve'),
};
const happening = fc.constantFrom(...Object.keys(happenings), 'allProceed', 'allProceed');
const story = fc.array(fc.tuple(happening, fc.nat()), { minLength: 60, maxLength: 150 });

function breachesAfterRound(model) {
  const { course, members } = model;
  const waveBefore = course.wave;
  const started = model.round();
  const underWay = members.filter(({ state }) => UNDER_WAY.includes(state));
  const updated = members.filter(({ state }) => state === 'updated');
  const isStopped = !['running', 'completed'].includes(course.state);
  const hasFailedCanary = members.some(
    ({ wave, state, isExcused }) => wave === 0 && state === 'failed' && !isExcused,
  );
  const breaches = {
    overTheLimit: underWay.length > course.settings.maxConcurrent,
    offerWhileStopped: isStopped && underWay.some(({ state }) => state === 'offered'),
    aheadOfItsWave: started.some(({ wave }) => wave > course.wave),
    waveWentBack: course.wave < waveBefore,
    waveLeftUnfinished:
      course.wave > waveBefore && underWay.some(isOlderPartOf(waveBefore, started)),
    waveWithoutApproval: course.settings.needsApproval && course.wave > waveBefore,
    pastUnprovedCanary: started.some(({ wave }) => wave > 0) && updated.length === 0,
    failedCanaryIgnored: hasFailedCanary && course.state !== 'halted',
    falseSuccess: updated.some(({ device }) => device.digest !== release.digest || device.onTrial),
  };
  return Object.keys(breaches).filter((name) => breaches[name]);
}

function isOlderPartOf(wave, started) {
  return (member) => member.wave === wave && !started.includes(member);
}

test('whatever devices and operators do, no limit is broken, and the rollout can finish', () => {
  const statesSeen = new Set();
  fc.assert(
    fc.property(upTo(14), settings, story, (size, chosen, events) => {
      const model = new Model(size, chosen);
      for (const [name, index] of events) {
        happenings[name](model, model.members[index % size]);
        expect(breachesAfterRound(model)).toEqual([]);
        statesSeen.add(model.course.state);
      }

      for (const { device } of model.members) device.isReachable = true;
      for (let round = 0; round < 100; round++) {
        for (const name of ['resume', 'approve', 'allProceed', 'wait']) happenings[name](model);
        model.round();
      }
      expect(model.course.state).toBe('completed');
      const open = model.members.filter(({ state }) => state !== 'updated' && state !== 'failed');
      expect(open).toEqual([]);
    }),
    seeded,
  );
  expect(statesSeen.size).toBe(5);
});

test('the defaults give a canary of online devices, then 10, 50 and 100 percent', () => {
  const members = Array.from({ length: 500 }, (_, index) => ({
    device: { presence: index < 490 ? 'sleeping' : 'online', sleepMs: 60_000 },
  }));
  const defaults = settingsFor(members.map(({ device }) => device));
  const waves = intoWaves(members, defaults);

  expect(waves.map((wave) => wave.length)).toEqual([5, 45, 200, 250]);
  expect(waves[0].map(({ device }) => device.presence)).toEqual(Array(5).fill('online'));
  expect(defaults.waitSeconds).toBe(1020);
});

function stepWith(wave, counts) {
  const { course, now } = new Model(1000, settingsFor([]));
  const tallies = counts.map(([wave, state, devices]) => ({ wave, state, devices }));
  return nextStep({ ...course, wave }, tallies, { inThisWave: false }, now);
}

test("earlier successes do not hide a wave's failures", () => {
  const earlier = [[1, 'updated', 400]];
  const withFailures = (count) => [...earlier, [2, 'failed', count], [2, 'offered', 1]];

  expect(stepWith(2, withFailures(9))).toBeUndefined();
  expect(stepWith(2, withFailures(10))?.reason).toMatch(/^10 of 10 devices in wave 2 failed/);
});

test('a rollout smaller than its minimum sample is judged before it completes', () => {
  const results = [
    [0, 'updated', 1],
    [3, 'failed', 3],
  ];
  expect(stepWith(3, results)?.reason).toMatch(/^3 of 4 devices/);
});

const offered = { ...queuedPart, state: 'offered', attempt: 7, hasOffer: true };
const at = (ms) => ({ release, timeoutSeconds: 100, now: new Date(ms) });

test('a timeout allows for two sleeps', () => {
  const heard = { ...offered, offeredAt: new Date(0), progressAt: new Date(0) };
  const sleeper = { ...onlineDevice('a'), sleepMs: 60_000, isReachable: false };

  expect(observe(heard, sleeper, at(220_000))).toBeUndefined();
  expect(observe(heard, sleeper, at(220_001))).toEqual({ state: 'failed', reason: 'timed_out' });
});

test('an online device that never hears its offer stands aside, without failing', () => {
  const unheard = { ...offered, offeredAt: new Date(0) };

  expect(observe(unheard, onlineDevice('a'), at(UNHEARD_OFFER_MS - 1))).toBeUndefined();
  expect(observe(unheard, onlineDevice('a'), at(UNHEARD_OFFER_MS))).toEqual({
    state: 'queued',
    reason: 'unheard',
    notBefore: new Date(2 * UNHEARD_OFFER_MS),
  });
});

test('a sleeper keeps its offer until the latest time at which it may report', () => {
  // It sleeps for 55 minutes and reports hourly, so at 110 minutes. Its offer came at 54.
  const sleeper = { ...onlineDevice('a'), presence: 'sleeping', sleepMs: 115 * 60_000 };

  expect(observe({ ...offered, offeredAt: new Date(0) }, sleeper, at(61 * 60_000))).toBeUndefined();
});

test("a device's unknown word for a failure is quoted", () => {
  expect(detailOf('failed', 'constructor')).toBe('It reported "constructor".');
});
