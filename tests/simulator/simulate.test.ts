import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { signImage } from '@sublet/api/releases/rules/release-file';
import { uploadRelease } from '@sublet/infra/release/remote';
import { simulate } from '@sublet/infra/simulator/simulation';
import { standInOf, writeStandIn } from '@sublet/infra/simulator/updates/stand-in';
import { createApiClient } from '@sublet/infra/system/api-client';
import { repositoryRoot } from '@sublet/infra/system/host';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { newKey } from '../releases/fixture.ts';
import { startApp } from '../support/app.ts';
import { untilChecked } from '../support/receipts.ts';

const PATIENT = { timeout: 90_000 };

let app;

beforeAll(async () => {
  app = await startApp();
});
afterAll(() => app.stop());

function run(settings) {
  const access = { url: app.url(), mqttUrl: app.config.deviceMqttUrl, token: app.token };
  return simulate(access, {
    devices: 9,
    tenants: 3,
    seed: 'test',
    historyMs: 0,
    intervalMs: 100,
    durationMs: 1000,
    stop: new AbortController().signal,
    say: () => undefined,
    ...settings,
  });
}

function command(...options) {
  const where = ['--url', app.url(), '--mqtt-url', app.config.deviceMqttUrl];
  const args = ['infra/bin/sublet.mjs', 'simulate', ...where, ...options];
  const env = { ...process.env, SUBLET_TOKEN: app.token };
  const child = spawn(process.execPath, args, { cwd: repositoryRoot, env });
  onTestFinished(() => child.kill('SIGKILL'));

  const output = { stdout: '', stderr: '' };
  for (const name of Object.keys(output)) child[name].on('data', (text) => (output[name] += text));
  return { child, output, exitCode: once(child, 'close').then(([code]) => code) };
}

async function ticksOf(filter) {
  const from = new Date(Date.now() - 3_600_000).toISOString();
  const to = new Date(Date.now() + 3_600_000).toISOString();
  const query = new URLSearchParams({ from, to, groupBy: 'task', ...filter });
  return Number((await app.api.get(`/usage?${query}`)).total.ticks);
}

/** The sum, over each epoch of each task, of what its last stored receipt signs. */
async function signedTicksOf(fleet) {
  await untilChecked(app.db);
  const receipts = await app.db
    .selectFrom('receipts')
    .distinctOn(['task_id', 'device_id', 'epoch'])
    .select('tiers')
    .where('device_id', 'like', `${fleet}-%`)
    .orderBy('task_id')
    .orderBy('device_id')
    .orderBy('epoch')
    .orderBy('seq', 'desc')
    .execute();
  return String(receipts.flatMap(({ tiers }) => tiers).reduce((sum, { ticks }) => sum + ticks, 0));
}

test('through every kind of fault, the true ticks are counted and signed, and none held', async () => {
  const outcome = await run({ historyMs: 4 * 24 * 3_600_000 });

  expect(Object.keys(outcome.faults).sort()).toEqual([
    'crash',
    'disconnected',
    'duplicated',
    'lost',
    'power_loss',
    'reboot',
    'reordered',
  ]);
  for (const { trueTicks, countedTicks } of outcome.tasks) {
    expect(Number(trueTicks)).toBeGreaterThan(0);
    expect(countedTicks).toBe(trueTicks);
  }
  expect(outcome.exact).toBe(true);
  expect(await signedTicksOf(outcome.fleet)).toBe(outcome.trueTicks);
  expect((await app.api.get('/holds')).items).toEqual([]);

  const { items } = await app.api.get(`/devices?fleet=${outcome.fleet}`);
  expect(items).toHaveLength(9);
  expect(items.every(({ simulated, clockFlagged }) => simulated && !clockFlagged)).toBe(true);
});

test('a second run is exact too, though the broker is killed under it', async () => {
  const stopping = new AbortController();
  const said = [];
  const say = (line) => said.push(line);
  const running = run({ durationMs: undefined, stop: stopping.signal, say });
  await expect.poll(() => said.join()).toContain('Reporting live');

  await sleep(500);
  await app.broker.kill();
  await sleep(500);
  stopping.abort();
  await app.broker.start();

  const outcome = await running;
  expect(Number(outcome.trueTicks)).toBeGreaterThan(0);
  expect(outcome).toMatchObject({ exact: true, countedTicks: outcome.trueTicks });
});

test('its devices obey a ban and a change of tier, and the totals stay exact', async () => {
  const stopping = new AbortController();
  onTestFinished(() => stopping.abort());
  const said = [];
  const say = (line) => said.push(line);
  const running = run({
    devices: 4,
    tenants: 1,
    durationMs: undefined,
    stop: stopping.signal,
    say,
  });
  await expect.poll(() => said.join()).toContain('Reporting live');
  const [fleet] = /sim-\w+/.exec(said[0]);
  const [banned, moved] = [`${fleet}-task-1`, `${fleet}-task-2`];
  await expect.poll(() => ticksOf({ task: banned })).toBeGreaterThan(0);

  const ban = await app.api.post('/bans', { task: banned, reason: 'A test' });
  await expect
    .poll(() => app.api.get(`/bans/${ban.id}`))
    .toMatchObject({ state: 'applied', devices: 4 });
  const ticksAtBan = await ticksOf({ task: banned });

  await app.api.patch(`/tasks/${moved}`, { tier: 'priority' });
  await expect.poll(() => app.api.get(`/tasks/${moved}`)).toMatchObject({ pendingCount: 0 });
  await expect.poll(() => ticksOf({ task: moved, tier: 'priority' })).toBeGreaterThan(0);
  stopping.abort();

  expect(await running).toMatchObject({ exact: true });
  expect(await ticksOf({ task: banned })).toBe(ticksAtBan);
});

test('sleepers and bad links take a release, one falls back, and the totals stay exact', async () => {
  const { privateKey, publicPem } = newKey();
  await app.api.post('/release-keys', { name: 'Test', publicKey: publicPem });
  const image = writeStandIn(standInOf('esp32s3', '2.0', 'sublet'), [], 200_000);
  const api = createApiClient({ url: app.url(), token: app.token });
  const release = await uploadRelease(api, signImage(image, privateKey));

  const stopping = new AbortController();
  onTestFinished(() => stopping.abort());
  const said = [];
  const say = (line) => said.push(line);
  const stop = stopping.signal;
  const running = run({ devices: 8, fallbackShare: 0.2, durationMs: undefined, stop, say });
  await expect.poll(() => said.join()).toContain('Reporting live');
  const [fleet] = /sim-\w+/.exec(said[0]);
  const versions = async () =>
    (await app.api.get('/firmware-versions')).fleets.find((one) => one.fleet === fleet).versions;
  await expect.poll(versions).toMatchObject([{ version: 'simulated', deviceCount: 8 }]);
  const verified = async () =>
    (await app.api.get(`/devices?fleet=${fleet}&attestation=verified`)).total;
  await expect.poll(verified, PATIENT).toBe(8);

  const { id } = await app.api.post('/rollouts', {
    release: release.id,
    devices: { filter: { fleet } },
    settings: { waves: [100], soakSeconds: 0, failurePercent: 100 },
  });
  await expect
    .poll(() => app.api.get(`/rollouts/${id}`), PATIENT)
    .toMatchObject({ state: 'completed', counts: { updated: 7, failed: 1 } });
  expect(await versions()).toMatchObject([
    { release: release.id, deviceCount: 7 },
    { deviceCount: 1 },
  ]);
  await expect.poll(verified, PATIENT).toBe(8);

  const sleeper = `/devices/${fleet}-0004/state`;
  await expect.poll(async () => (await app.api.get(sleeper)).presence).toBe('sleeping');
  stopping.abort();
  const outcome = await running;
  expect(outcome).toMatchObject({ exact: true, trueTicks: await signedTicksOf(fleet) });
  expect((await app.api.get('/holds')).items).toEqual([]);
});

test('the command compares the totals on Ctrl-C', async () => {
  const { child, output, exitCode } = command('--devices', '2', '--history', '3h');
  await expect.poll(() => output.stderr, PATIENT).toContain('Reporting live');

  child.kill('SIGINT');

  expect(await exitCode).toBe(0);
  expect(output.stdout).toMatch(/Total +([\d,]{5,}) +\1\n/);
});

test('the command fails when usage is not counted', async () => {
  const { child, output, exitCode } = command('--devices', '1', '--interval', '100ms', '--json');
  await expect.poll(() => output.stderr, PATIENT).toContain('Reporting live');
  const [fleet] = /sim-\w+/.exec(output.stderr);

  // What it runs from here on is counted under a fleet that the command does not look at.
  const device = `${fleet}-0001`;
  await app.api.post('/devices/bulk', {
    action: 'move',
    devices: { ids: [device] },
    fleet: 'default',
  });
  await expect.poll(() => ticksOf({ device, fleet: 'default' })).toBeGreaterThan(0);
  child.kill('SIGINT');

  expect(await exitCode).toBe(1);
  expect(JSON.parse(output.stdout)).toMatchObject({ fleet, exact: false, unansweredDevices: 0 });
});

test.each([
  ['--devices', '0', 'from 1 to 5000'],
  ['--history', '3 weeks', 'from 0 to 366d'],
])('the command refuses %s %s', async (option, value, reason) => {
  const { output, exitCode } = command(option, value);

  expect(await exitCode).toBe(1);
  expect(output.stderr).toContain(reason);
});
