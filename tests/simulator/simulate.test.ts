import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { simulate } from '@sublet/infra/simulator/simulation';
import { repositoryRoot } from '@sublet/infra/system/host';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startApp } from '../support/app.ts';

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
  const args = ['--import', 'tsx', 'infra/src/cli.ts', 'simulate', ...where, ...options];
  const env = { ...process.env, SUBLET_TOKEN: app.token };
  const child = spawn(process.execPath, args, { cwd: repositoryRoot, env });
  onTestFinished(() => child.kill('SIGKILL'));

  const output = { stdout: '', stderr: '' };
  for (const name of Object.keys(output)) child[name].on('data', (text) => (output[name] += text));
  return { child, output, exitCode: once(child, 'close').then(([code]) => code) };
}

test('through every kind of fault, exactly the true ticks are counted and none held', async () => {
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

test('the command compares the totals on Ctrl-C', async () => {
  const { child, output, exitCode } = command('--devices', '2', '--history', '3h');
  await expect.poll(() => output.stderr).toContain('Reporting live');

  child.kill('SIGINT');

  expect(await exitCode).toBe(0);
  expect(output.stdout).toMatch(/Total +([\d,]{5,}) +\1\n/);
});

test('the command fails when usage is not counted', async () => {
  const { child, output, exitCode } = command('--devices', '1', '--interval', '100ms', '--json');
  await expect.poll(() => output.stderr).toContain('Reporting live');
  const [fleet] = /sim-\w+/.exec(output.stderr);

  // The device runs the task on, and Sublet rightly writes those ticks off.
  const [placement] = (await app.api.get(`/placements?device=${fleet}-0001`)).items;
  await app.api.post(`/placements/${placement.id}/end`);
  const writtenOff = async () => (await app.api.get(`/devices/${fleet}-0001/state`)).writtenOff;
  await expect.poll(writtenOff).toHaveLength(1);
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
