// The executable and its supervisor, with no server.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildVirtualDevice } from '@sublet/infra/firmware/build-linux';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { scribbler } from './device-programs.ts';
import { eventually, watchDevice } from './fixture.ts';

const PROGRAM_ID = '00000000000000b1';
const DESIRED = {
  version: 1,
  tasks: [],
  tiers: [{ tier: 'standard', kind: 'shared', weight: 1, sliceMs: 100 }],
  scheduler: { policy: 'cooperative', sliceMs: 100, roundsPerWake: 1 },
  sleepMs: 0,
  reportIntervalMs: 60_000,
};

let root;
let images;
beforeAll(async () => {
  root = await mkdtemp(join(tmpdir(), 'sublet-port-'));
  const programs = [{ id: PROGRAM_ID, wasm: scribbler }];
  images = [];
  for (const version of ['one', 'two']) {
    const outFile = join(root, version);
    images.push(await buildVirtualDevice({ programs, version, outFile, sanitize: true }));
  }
});
afterAll(() => rm(root, { recursive: true, force: true }));

/** Plays the server: it answers reports, and gives the desired state at each connection. */
function start(name, desired = DESIRED, options = {}) {
  const dir = join(root, `device-${name}`);
  const watched = watchDevice({ image: images[0].file, dir, stdio: true, ...options });
  const { device } = watched;
  device.on('line', ({ up, report }) => {
    if (up) device.send('desired', desired);
    if (report?.ack) device.send('ack', { epoch: report.epoch, seq: report.seq });
  });
  device.start();
  onTestFinished(() => device.cutPower());
  return watched;
}

test('a timer ends deep sleep, and the device learns how long it lasted', async () => {
  const sleeper = start('timer', { ...DESIRED, sleepMs: 400, reportIntervalMs: 1000 });
  await eventually(() => expect(sleeper.latest().wakeCycles).toBeGreaterThan(0));
  const { wakeCycles, sleepMs, elapsedMs } = sleeper.latest();
  expect(sleepMs).toBeGreaterThanOrEqual(wakeCycles * 390);
  expect(elapsedMs).toBeGreaterThanOrEqual(sleepMs);
  expect(sleeper.epochs()).toHaveLength(1);
});

test('a new image is flashed at the next start, and begins another epoch', async () => {
  const first = start('flashed');
  await eventually(() => expect(first.latest().desiredVersion).toBe(1));
  await first.device.stop();

  const second = start('flashed', DESIRED, { image: images[1].file });
  const digest = () => second.latest().inventory?.firmware.digest;
  await eventually(() => expect(digest()).toBe(images[1].digest));
  expect(second.latest().epoch).not.toBe(first.latest().epoch);
});

test("a task's peak memory is shown even though it traps", async () => {
  const sizes = { stackBytes: 16_384, memoryBytes: 1024 };
  const task = { task: 'pen', tier: 'standard', banned: false, programs: [PROGRAM_ID], ...sizes };
  const watched = start('peak', { ...DESIRED, tasks: [task] }, { showMemory: true });
  await eventually(() => expect(watched.latest().banned).toHaveLength(1));

  const peak = watched.lines.find(({ type }) => type === 'memory');
  expect(peak).toMatchObject({ task: 'pen', memoryBytes: 700 });
  expect(peak.stackBytes).toBeGreaterThan(0);
});

test('an oversized message is refused, and the next one is heard', async () => {
  const watched = start('oversized', { ...DESIRED, padding: 'x'.repeat(100_000) });
  await eventually(() => {
    expect(watched.lines).toContainEqual(expect.objectContaining({ kind: 'desired_refused' }));
  });
  watched.device.send('desired', { ...DESIRED, version: 2, padding: 'x'.repeat(40_000) });
  await eventually(() => expect(watched.latest().desiredVersion).toBe(2));
});

test('a device that cannot run says why, and is not booted again', async () => {
  const first = start('taken');
  await eventually(() => expect(first.reports).not.toEqual([]));

  const refused = [
    [start('taken'), 'Another device is running'],
    [start('unenrolled', DESIRED, { stdio: false }), 'not enrolled'],
    [start('flag', DESIRED, { trialMs: -1 }), '--trial-ms must be a whole number'],
    [start('absent', DESIRED, { image: join(root, 'none') }), 'ENOENT'],
  ];
  for (const [{ device, failures }, cause] of refused) {
    await eventually(() => expect(failures).toEqual([expect.stringContaining(cause)]));
    expect(device.state).toBe('off');
  }
  expect(first.device.state).toBe('running');
});
