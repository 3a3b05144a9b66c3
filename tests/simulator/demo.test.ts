import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { resetPassword } from '@sublet/api/access/bootstrap';
import { repositoryRoot } from '@sublet/infra/system/host';
import { addMonths } from '@sublet/schemas/months';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { createBrowser } from '../support/people.ts';

const PATIENT = { timeout: 240_000, interval: 200 };
const HOUR_MS = 3_600_000;

let app;
let dataDir;

beforeAll(async () => {
  app = await startApp();
  dataDir = await mkdtemp(join(tmpdir(), 'sublet-test-demo-'));
  const access = { url: app.url(), mqttUrl: app.config.deviceMqttUrl, token: app.token };
  await writeFile(join(dataDir, 'access.json'), JSON.stringify(access));
});
afterAll(async () => {
  await app.stop();
  await rm(dataDir, { recursive: true, force: true });
});

function startDemo(env = {}) {
  const child = spawn(process.execPath, ['--import', 'tsx', 'infra/src/demo/main.ts', dataDir], {
    cwd: repositoryRoot,
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const closed = once(child, 'close');
  let printed = '';
  child.stdout.on('data', (text) => (printed += text));

  async function stop(signal) {
    child.kill(signal);
    return (await closed)[0];
  }
  onTestFinished(() => stop('SIGKILL'));

  async function signIns() {
    await expect.poll(() => printed, PATIENT).toContain('simulated');
    const rows = printed.split('\n').filter((line) => line.includes('@'));
    return rows.map((line) => line.trim().split(/ +/));
  }
  return { stop, signIns, printed: () => printed };
}

async function devicesWithGaps() {
  const { gaps } = JSON.parse(await readFile(join(dataDir, 'demo/progress.json'), 'utf8'));
  return Object.keys(gaps).filter((device) => gaps[device].length > 0);
}

const total = async (path) => (await app.api.get(path)).total;

/** Oldest first. */
const documents = async () => (await app.api.get('/invoices')).items.reverse();

const lateLines = ({ lines }) => lines.filter(({ correction }) => correction === 'late');

async function expectInvoicesStagedOnce(lastMonth) {
  const all = await documents();
  expect(
    all.map(({ tenant, month, kind, state, openDisputes }) => [
      tenant,
      month === lastMonth ? kind : 'earlier',
      // With no days to pay, one invoice turns overdue at midnight.
      state.replace('overdue', 'open'),
      openDisputes,
    ]),
  ).toEqual([
    ['demo-airwatch', 'earlier', 'paid', 0],
    ['demo-airwatch', 'invoice', 'open', 0],
    ['demo-airwatch', 'credit_note', 'issued', 0],
    ['demo-kerbside', 'invoice', 'void', 0],
    ['demo-kerbside', 'invoice', 'paid', 0],
    ['demo-quietmap', 'invoice', 'open', 0],
    ['demo-gridsense', 'invoice', 'open', 1],
  ]);

  const { document, payments, disputes } = await app.api.get(`/invoices/${all[1].id}`);
  expect(payments).toMatchObject([{ amount: '50.00' }]);
  expect(disputes).toMatchObject([{ state: 'answered', creditNote: { id: all[2].id } }]);
  expect(lateLines(document)).toMatchObject([{ month: all[0].month, tier: 'deadline' }]);

  const thisMonth = addMonths(lastMonth, 1);
  const running = await app.api.get(`/tenants/demo-airwatch/bill?month=${thisMonth}`);
  expect(lateLines(running)).toContainEqual(expect.objectContaining({ month: lastMonth }));
}

async function expectControlStagedOnce() {
  const listed = async (path) => (await app.api.get(path)).items;
  expect(await listed('/bans')).toMatchObject([
    { device: 'demo-street-17', state: 'pending' },
    { task: 'demo-pollen-model', devices: 6, state: 'applied' },
    { task: 'demo-noise-map', state: 'lifted' },
  ]);
  expect(await listed('/standing-placements')).toMatchObject([{ fleet: 'demo-street' }]);
  expect(await listed('/requests')).toMatchObject([{ tenant: 'demo-airwatch', state: 'open' }]);

  for (const device of ['demo-street-01', 'demo-buildings-01', 'demo-fields-01']) {
    expect((await app.api.get(`/devices/${device}/desired`)).state).toBe('applied');
    const { lastReport } = await app.api.get(`/devices/${device}/state`);
    expect(lastReport.nextReportMs).toBeLessThanOrEqual(15_000);
  }
  expect((await app.api.get('/fleets/demo-fields/settings')).settings.batteryMah).toBe(19_000);
}

async function expectVirtualDevicesRunning() {
  const programs = async () =>
    (await app.api.get('/programs')).items
      .map(({ task, state, runningCount }) => `${task} ${state} ${runningCount}`)
      .sort();
  await expect
    .poll(programs, PATIENT)
    .toEqual([
      'demo-checksum running 3',
      'demo-moving-average running 3',
      'demo-moving-average uploaded 0',
      'demo-thermostat running 3',
      'demo-wake-counter running 1',
    ]);
}

/** Those that run one of this demo's images. */
async function virtualProcesses() {
  const pids = (await readdir('/proc')).filter((name) => /^\d+$/.test(name));
  const commands = await Promise.all(
    pids.map((pid) => readFile(`/proc/${pid}/cmdline`, 'utf8').catch(() => '')),
  );
  return commands.filter((command) => command.startsWith(join(dataDir, 'demo/images')));
}

/** A device that is busy through every hour and has nothing staged. */
async function hourlyActivity(from, to) {
  const query = new URLSearchParams({ device: 'demo-street-01', interval: 'hour', from, to });
  const { leasedMs, idleMs } = await app.api.get(`/activity?${query}`);
  return leasedMs.points.map((leased, hour) => Number(leased) + Number(idleMs.points[hour]));
}

test('the demo survives being killed, and what users do to it', { timeout: 600_000 }, async () => {
  const now = new Date();
  const from = new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() - 1)).toISOString();
  const to = new Date(now.getTime() - (now.getTime() % HOUR_MS)).toISOString();

  const company = { ...(await app.api.get('/company')), name: 'Entered by a user' };
  await app.api.put('/company', company);

  const killedEnrolling = startDemo();
  await expect.poll(() => total('/devices'), { ...PATIENT, interval: 10 }).toBeGreaterThan(0);
  await killedEnrolling.stop('SIGKILL');

  const killedLoading = startDemo({ PATH: dataDir });
  const signIns = await killedLoading.signIns();
  expect(signIns.map(([role]) => role)).toEqual(['manufacturer', 'operator', 'viewer', 'tenant']);
  for (const [role, email, password] of signIns) {
    expect((await createBrowser(app.url).signIn(email, password)).body.role).toBe(role);
  }
  expect((await stat(join(dataDir, 'demo/passwords.json'))).mode & 0o777).toBe(0o600);
  await expect
    .poll(killedLoading.printed, PATIENT)
    .toMatch(/^The demo goes on without virtual devices\. There is no working C compiler\./m);
  await expect.poll(() => hourlyActivity(from, to), PATIENT).toContain(HOUR_MS);
  expect(await total('/devices?search=demo-virtual')).toBe(0);
  await killedLoading.stop('SIGKILL');

  const viewer = (await app.api.get('/users')).items.find(({ role }) => role === 'viewer');
  await app.api.delete(`/users/${viewer.id}`);
  await resetPassword(app.db, 'operator@demo.localhost');
  await app.api.post('/devices/demo-street-02/archive');
  await app.api.post('/devices/demo-street-03/revoke');
  await app.api.post('/tenants/demo-fieldnote/archive');
  await app.api.patch('/tasks/demo-air-quality', { tier: 'priority' });
  await expect
    .poll(async () => (await app.api.get('/devices/demo-street-03')).certificates[0].state)
    .toBe('revoked');

  const killedInvoicing = startDemo();
  await expect
    .poll(async () => (await documents()).length, { ...PATIENT, interval: 20 })
    .toBeGreaterThan(2);
  await killedInvoicing.stop('SIGKILL');

  const resumed = startDemo();
  expect(await resumed.signIns()).toEqual([
    signIns[0],
    ['operator', 'operator@demo.localhost', '(changed)'],
    signIns[3],
  ]);
  await expect.poll(devicesWithGaps, PATIENT).toEqual(['demo-street-02', 'demo-street-03']);

  await expectInvoicesStagedOnce(from.slice(0, 7));
  expect(await app.api.get('/company')).toEqual(company);

  // An hour counted twice would be too long, and only a restart's down time makes one short.
  const hours = await hourlyActivity(from, to);
  expect(Math.max(...hours)).toBe(HOUR_MS);
  expect(Math.min(...hours)).toBeGreaterThan(HOUR_MS / 2);

  const holds = (await app.api.get('/holds')).items;
  expect(holds.map(({ epoch, cause }) => `${epoch} ${cause}`).sort()).toEqual([
    'demo-doubtful counter_fell',
    'demo-doubtful exceeds_span',
    'demo-doubtful not_placed',
    'demo-doubtful not_placed',
    'demo-doubtful tier_not_given',
  ]);
  await expectVirtualDevicesRunning();
  await expect
    .poll(() => app.api.get('/overview'), PATIENT)
    .toMatchObject({
      devices: { total: 63, simulated: 63, never: 1, offline: 3 },
      tenants: 4,
      attention: { clockFlaggedDevices: 1, devicesWithBans: 7, devicesRefused: 1 },
    });
  await expectControlStagedOnce();

  expect(await virtualProcesses()).not.toEqual([]);
  await resumed.stop('SIGKILL');
  await expect.poll(virtualProcesses, PATIENT).toEqual([]);

  const images = () => app.api.get('/fleets/demo-virtual/images').then(({ items }) => items);
  const [built] = await images();
  const epoch = async () => (await app.api.get('/devices/demo-virtual-01/state')).lastReport.epoch;
  const lastEpoch = await epoch();
  const restarted = startDemo();
  await expect.poll(epoch, PATIENT).not.toBe(lastEpoch);
  expect(await images()).toEqual([built]);

  const [waiting] = (await app.api.get('/programs?status=waiting')).items;
  await app.api.post(`/programs/${waiting.id}/approve`);
  await expect
    .poll(() => app.api.get(`/programs/${waiting.id}`), PATIENT)
    .toMatchObject({ state: 'running', runningCount: 3 });
  expect(await restarted.stop('SIGTERM')).toBe(0);
  await expect.poll(virtualProcesses, PATIENT).toEqual([]);
});
