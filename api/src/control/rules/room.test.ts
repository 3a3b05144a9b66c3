import { MAX_GRANTS } from '@sublet/schemas/grants';
import { MAX_DESIRED_BYTES, MAX_PROGRAM_CHOICES } from '@sublet/schemas/mqtt/desired';
import { MAX_CHILD_PROGRAMS } from '@sublet/schemas/partitions';
import { expect, test } from 'vitest';
import { fitToDevice } from './room.ts';

const IMAGE_SLOTS = 16;
const LARGE = 2_000_000_000;

const times = (length, make) => Array.from({ length }, (_, n) => make(n));
const longName = (n, length = 64) => String(n).padStart(length, 'x');
const programs = times(MAX_PROGRAM_CHOICES, (n) => longName(n, 16));
const scheduling = {
  scheduler: { policy: 'cooperative', sliceMs: 2000, roundsPerWake: 1000 },
  sleepMs: 0,
  reportIntervalMs: 60_000,
};

function fit(tasks, rest = {}) {
  const rules = { kind: 'deadline', weight: 1000, sliceMs: 2000, budgetMs: 2000, periodMs: 60_000 };
  const tiers = [...new Set(tasks.map(({ tier }) => tier))].map((tier) => ({ tier, ...rules }));
  return fitToDevice({ version: LARGE, tasks, tiers: [], ...scheduling, ...rest }, tiers);
}

function heaviestTask(n) {
  return {
    task: longName(n),
    placement: LARGE,
    tier: longName(n),
    banned: true,
    banCause: 'operator',
    bannedUntil: LARGE * 1000,
    banClearedIn: LARGE,
    stackBytes: 67_108_864,
    memoryBytes: 67_108_864,
    programs,
    secrets: '(hidden)',
    messageBytesPerHour: 16_777_216,
    grants: times(MAX_GRANTS, (peer) => `peer:${longName(peer)}`),
    children: times(MAX_CHILD_PROGRAMS, (child) => ({
      name: longName(child, 32),
      programs,
      stackBytes: 1_048_576,
    })),
    childStackBytes: 8_388_608,
  };
}

test('as many of the heaviest tasks as a usual image has slots for all fit', () => {
  const connection = { revision: LARGE, certificate: 'c'.repeat(700) };
  const update = { notes: 'u'.repeat(500) };
  expect(fit(times(IMAGE_SLOTS, heaviestTask), { connection, update }).tasks).toHaveLength(
    IMAGE_SLOTS,
  );
});

test('the newest placements go, with their tiers, until the bytes fit', () => {
  const tasks = times(20, heaviestTask);
  const fitted = fit(tasks);
  const roomBytes = MAX_DESIRED_BYTES - JSON.stringify(fitted).length;

  expect(fitted.tasks).toEqual(tasks.slice(0, 16));
  expect(fitted.tiers).toHaveLength(16);
  expect(roomBytes).toBeGreaterThanOrEqual(0);
});

test('values count exactly, and not what only looks like one in a string', () => {
  const withGrants = (count) => [{ task: '{[,"\\', tier: 'a', grants: Array(count).fill('g') }];
  // 6 fields of the state, 3 of its scheduler, a list of one task with 3, and of one tier with 6.
  const room = 2048 - 20;

  expect(fit(withGrants(room)).tasks).toHaveLength(1);
  expect(fit(withGrants(room + 1)).tasks).toHaveLength(0);
});
