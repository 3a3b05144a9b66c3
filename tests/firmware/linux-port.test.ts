// The executable and its supervisor, with no server.
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildVirtualDevice } from '@sublet/infra/firmware/build-linux';
import { findCompiler } from '@sublet/infra/firmware/toolchain';
import { run } from '@sublet/infra/system/run';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { newImage } from '../releases/fixture.ts';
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
  await eventually(() => expect(second.firmware()?.digest).toBe(images[1].digest));
  expect(second.latest().epoch).not.toBe(first.latest().epoch);
});

/** Leaves a device as it would be just after it had activated this image. */
async function stage(name, image) {
  const first = start(name);
  await eventually(() => expect(first.reports).not.toEqual([]));
  await first.device.stop();
  // Only a real image fills it with noise at power-on.
  await rm(join(first.dir, 'retained'));
  await writeFile(join(first.dir, 'slots/1'), image);
  await writeFile(join(first.dir, 'slots/boot'), '1 new\n');
}

const imageOf = (payload) => newImage({ chip: 'linux', payload });

async function imageThatRuns(body) {
  const file = join(root, 'payload');
  await writeFile(`${file}.c`, `#include <unistd.h>\nint main(void) { ${body} }`);
  await run(await findCompiler(), [`${file}.c`, '-o', file]);
  return imageOf(await readFile(file));
}

test.each([
  ['is truncated', async () => (await readFile(images[1].file)).subarray(0, 5000), 'power_on'],
  ['holds no executable', () => imageOf(Buffer.from('exit 0')), 'power_on'],
  ['cannot be loaded', () => imageOf(Buffer.from('\x7fELF')), 'panic'],
  ['switches off', () => imageThatRuns('return 0;'), 'panic'],
  ['says that it cannot run', () => imageThatRuns('return 2;'), 'panic'],
  ['sleeps', () => imageThatRuns('return 10;'), 'deep_sleep'],
  ['hangs', () => imageThatRuns('sleep(120);'), 'watchdog'],
])('a new image that %s falls back', async (name, makeImage, reset) => {
  await stage(name, await makeImage());
  const hurry = name === 'hangs' ? { imageTrialMs: 1, watchdogMs: 2000 } : {};
  const watched = start(name, DESIRED, hurry);

  await eventually(() => expect(watched.firmware()?.digest).toBe(images[0].digest));
  expect(watched.firmware().onTrial).toBeUndefined();
  expect(watched.fallbacks).toHaveLength(1);
  expect(watched.boots).toContain(reset);
  expect(await readFile(join(watched.dir, 'slots/boot'), 'utf8')).toBe('0 confirmed\n');
});

test('a confirmed image stays, though the old one is named again', async () => {
  await stage('kept', await readFile(images[1].file));
  const trial = start('kept');
  const record = () => readFile(join(trial.dir, 'slots/boot'), 'utf8');
  await eventually(async () => expect(await record()).toBe('1 confirmed\n'));
  await trial.device.cutPower();

  const later = start('kept');
  await eventually(() => expect(later.firmware()?.digest).toBe(images[1].digest));
  expect(later.fallbacks).toEqual([]);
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
    [start('blank', DESIRED, { image: undefined }), 'It has no image'],
    [start('absent', DESIRED, { image: join(root, 'none') }), 'ENOENT'],
  ];
  for (const [{ device, failures }, cause] of refused) {
    await eventually(() => expect(failures).toEqual([expect.stringContaining(cause)]));
    expect(device.state).toBe('off');
  }
  expect(first.device.state).toBe('running');
});
