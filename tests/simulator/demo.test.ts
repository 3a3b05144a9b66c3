import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { resetPassword } from '@sublet/api/access/bootstrap';
import { repositoryRoot } from '@sublet/infra/system/host';
import { HOUR_MS } from '@sublet/schemas/durations';
import { addMonths } from '@sublet/schemas/months';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { asTenant, createBrowser } from '../support/people.ts';
import { untilChecked } from '../support/receipts.ts';

const PATIENT = { timeout: 240_000, interval: 200 };
const ALTERED = 'demo-buildings-14';
// The demo's rollout may have begun before these two are taken away, or after.
const ARCHIVED = 'demo-street-02';
const REVOKED = 'demo-street-03';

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
  const child = spawn(process.execPath, ['infra/bin/child.mjs', 'demo', dataDir], {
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
  return Object.keys(gaps)
    .filter((device) => gaps[device].length > 0)
    .sort();
}

/** Most of the test's time would go on history. Six of each fleet and one offline show all of it. */
async function dropMostHistory() {
  const path = join(dataDir, 'demo/progress.json');
  const progress = JSON.parse(await readFile(path, 'utf8'));
  const kept = Object.entries(progress.gaps).filter(([device]) =>
    /-0[1-6]$|buildings-08/.test(device),
  );
  await writeFile(path, JSON.stringify({ ...progress, gaps: Object.fromEntries(kept) }));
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

async function expectInvoicesProven() {
  await untilChecked(app.db);
  const invoices = (await documents()).filter(({ kind }) => kind === 'invoice');
  const proofs = await Promise.all(invoices.map(({ id }) => app.api.get(`/invoices/${id}/proof`)));
  for (const { failures, provenPercent } of proofs) {
    expect(failures).toEqual([]);
    expect(Number(provenPercent)).toBeGreaterThan(99);
  }
  const reasons = proofs.flatMap(({ unproven }) => unproven.map(({ reason }) => reason));
  expect(reasons).toContain('after_last_receipt');
}

async function devicesThatAre(state) {
  const { items } = await app.api.get(`/devices?attestation=${state}&limit=100`);
  return items.map(({ id }) => id);
}

/** Challenges a device of each kind afresh: updated, fallen back, asleep, virtual and altered. */
async function expectOnlyOneMismatched() {
  const honest = ['street-01', 'street-21', 'fields-01', 'virtual-01', 'virtual-04'];
  const ids = [...honest.map((name) => `demo-${name}`), ALTERED];
  const askedAt = new Date().toISOString();
  await app.api.post('/devices/attestation/check', { devices: { ids } });
  for (const id of ids) {
    const answeredAt = async () => (await app.api.get(`/devices/${id}/attestation`)).answeredAt;
    await expect.poll(async () => (await answeredAt()) > askedAt, PATIENT).toBe(true);
  }

  expect(await devicesThatAre('mismatched')).toEqual([ALTERED]);
  // All but those that are archived, revoked, offline, never seen or altered.
  const verified = async () => (await devicesThatAre('verified')).length;
  await expect.poll(verified, PATIENT).toBeGreaterThanOrEqual(58);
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
      'demo-neighbour running 3',
      'demo-thermostat running 3',
      'demo-wake-counter running 1',
      'demo-witness running 3',
    ]);

  const api = await asTenant(app, 'demo-airwatch');
  const stamped = async () => (await api.get('/tasks/demo-witness/messages?topic=stamped')).items;
  await expect.poll(stamped, PATIENT).not.toEqual([]);
  expect((await api.get('/grants?state=awaiting_peer')).items).toMatchObject([
    { task: 'demo-neighbour' },
  ]);
}

const releases = async () => (await app.api.get('/releases')).items;

/** Of each fleet, how many devices run each version. */
async function versions() {
  const { fleets } = await app.api.get('/firmware-versions');
  const counted = (fleet) => fleet.versions.map((one) => `${one.deviceCount} on ${one.version}`);
  return Object.fromEntries(fleets.map((fleet) => [fleet.fleet, counted(fleet)]));
}

async function rollOutToVirtualDevices(version) {
  const isWanted = (release) => release.chip === 'linux' && release.version === version;
  await expect.poll(async () => (await releases()).some(isWanted), PATIENT).toBe(true);
  const { id } = await app.api.post('/rollouts', {
    release: (await releases()).find(isWanted).id,
    devices: { filter: { fleet: 'demo-virtual' } },
    settings: { soakSeconds: 0, waves: [100] },
  });
  return { id, read: () => app.api.get(`/rollouts/${id}`) };
}

async function tryBothReleases() {
  await expectVirtualDevicesRunning();
  const crashing = await rollOutToVirtualDevices('1.0.1-demo-crashes-at-boot');
  await expect
    .poll(async () => (await releases()).filter(({ chip }) => chip === 'linux'), PATIENT)
    .toMatchObject([{ version: '1.1.0-demo' }, {}, { version: '1.0.0-demo', deviceCount: 4 }]);
  const [waiting] = (await app.api.get('/programs?status=waiting')).items;
  await app.api.post(`/programs/${waiting.id}/approve`);

  await expect
    .poll(crashing.read, PATIENT)
    .toMatchObject({ state: 'halted', counts: { failed: 1, queued: 2 } });
  await app.api.post(`/rollouts/${crashing.id}/abort`);
  expect(await app.api.get(`/programs/${waiting.id}`)).toMatchObject({ runningCount: 0 });

  const good = await rollOutToVirtualDevices('1.2.0-demo');
  await expect.poll(good.read, PATIENT).toMatchObject({ counts: { updated: 3 } });
  expect(await app.api.get(`/programs/${waiting.id}`)).toMatchObject({ runningCount: 3 });
}

async function expectOneFinishedRollout() {
  const rollouts = async () => (await app.api.get('/rollouts?fleet=demo-street')).items;
  await expect.poll(rollouts, PATIENT).toMatchObject([{ state: 'completed' }]);

  const [{ id }] = await rollouts();
  async function leftBehind() {
    const { items } = await app.api.get(`/rollouts/${id}/devices?limit=100`);
    return items
      .filter(({ device }) => ![ARCHIVED, REVOKED].includes(device))
      .filter(({ state }) => state !== 'updated')
      .map(({ device, state }) => `${device} ${state}`)
      .sort();
  }
  await expect
    .poll(leftBehind, PATIENT)
    .toEqual(['demo-street-17 queued', 'demo-street-21 failed']);

  const { 'demo-street': street, 'demo-buildings': buildings } = await versions();
  expect(street).toEqual([
    expect.stringMatching(/^2[67] on 1.1.0/),
    expect.stringMatching(/^[23] on 1.0.0/),
  ]);
  expect(buildings).toEqual(['17 on 1.0.0-demo']);
}

/** Those that run one of this demo's images. */
async function virtualProcesses() {
  const pids = (await readdir('/proc')).filter((name) => /^\d+$/.test(name));
  const commands = await Promise.all(
    pids.map((pid) => readFile(`/proc/${pid}/cmdline`, 'utf8').catch(() => '')),
  );
  return commands.filter((command) => command.startsWith(join(dataDir, 'demo/virtual')));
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
  await dropMostHistory();

  const viewer = (await app.api.get('/users')).items.find(({ role }) => role === 'viewer');
  await app.api.delete(`/users/${viewer.id}`);
  await resetPassword(app.db, 'operator@demo.localhost');
  await app.api.post(`/devices/${ARCHIVED}/archive`);
  await app.api.post(`/devices/${REVOKED}/revoke`);
  await app.api.post('/tenants/demo-fieldnote/archive');
  await app.api.patch('/tasks/demo-air-quality', { tier: 'priority' });
  await expect
    .poll(async () => (await app.api.get(`/devices/${REVOKED}`)).certificates[0].state)
    .toBe('revoked');

  const killedInvoicing = startDemo();
  await expect.poll(documents, PATIENT).not.toEqual([]);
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
  await Promise.all([
    expect.poll(devicesWithGaps, PATIENT).toEqual([ARCHIVED, REVOKED]),
    tryBothReleases(),
    expectOneFinishedRollout(),
  ]);

  await expectInvoicesStagedOnce(from.slice(0, 7));
  await expectInvoicesProven();
  expect(await app.api.get('/company')).toEqual(company);

  // An hour counted twice would be too long, and only a restart's down time makes one short.
  const hours = await hourlyActivity(from, to);
  expect(Math.max(...hours)).toBe(HOUR_MS);
  expect(Math.min(...hours)).toBeGreaterThan(HOUR_MS / 2);

  const allHolds = async () => (await app.api.get('/holds')).items;
  await expect.poll(allHolds, PATIENT).toContainEqual(expect.objectContaining({ device: ALTERED }));
  const holds = (await allHolds()).filter(({ device }) => device !== ALTERED);
  expect(holds.map(({ epoch, cause }) => `${epoch} ${cause}`).sort()).toEqual([
    'demo-doubtful counter_fell',
    'demo-doubtful exceeds_span',
    'demo-doubtful not_placed',
    'demo-doubtful not_placed',
    'demo-doubtful tier_not_given',
  ]);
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

  const updates = async () => ({
    releases: await releases(),
    rollouts: (await app.api.get('/rollouts')).items.map(({ id }) => id),
    versions: await versions(),
  });
  const inventoryAt = async (id) =>
    (await app.api.get(`/devices/${id}/state`)).inventory.reportedAt;
  const before = await updates();
  const restartedAt = new Date().toISOString();
  const restarted = startDemo();
  for (const device of ['demo-street-01', 'demo-virtual-01']) {
    await expect.poll(async () => (await inventoryAt(device)) > restartedAt, PATIENT).toBe(true);
  }
  expect(await updates()).toEqual(before);
  await expectOnlyOneMismatched();
  expect(await restarted.stop('SIGTERM')).toBe(0);
  await expect.poll(virtualProcesses, PATIENT).toEqual([]);
});
