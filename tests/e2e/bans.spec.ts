import { expect, type Page } from '@playwright/test';
import { DeviceConnection } from '@sublet/infra/simulator/connection';
import { Rig } from '@sublet/infra/simulator/rig';
import { HOUR_MS } from '@sublet/schemas/durations';
import { monthOf } from '@sublet/schemas/months';
import { button, confirm, expectAccessible, report, row, signIn, test } from './fixtures.ts';

// The tests decide when each device takes a step, so no state that they look at can pass unseen.

test.use({ installation: 'bans' });

const rigs: Rig[] = [];

test.afterEach(() => Promise.all(rigs.splice(0).map(({ connection }) => connection.close())));

/** Waits until the broker has the device's latest desired state. */
async function published(sublet, id: string) {
  await expect
    .poll(() => sublet.api.get(`/devices/${id}/desired`))
    .toMatchObject({ published: true });
}

/** Takes one step, and waits until Sublet has its report. */
async function wake(sublet, { id, rig }) {
  const seqOf = async () => (await sublet.api.get(`/devices/${id}/state`)).lastReport?.seq ?? 0;
  const before = await seqOf();
  await published(sublet, id);
  await rig.wake(Date.now());
  await expect.poll(seqOf).toBeGreaterThan(before);
  await rig.connection.settle(AbortSignal.timeout(30_000));
}

/** A simulated device that has heard of its tasks and run them for a moment. */
async function simulate(
  sublet,
  id: string,
  tasks: string[],
  { fleet = 'default', workloads } = {},
) {
  const enrolment = await sublet.api.post('/devices', { id, fleet, simulated: true });
  for (const task of tasks) await sublet.api.post('/placements', { task, device: id });

  const calm = { busyness: 1, rebootsPerDay: 0, powerLossesPerDay: 0 };
  const profile = { ...calm, workloads, reportEveryMs: HOUR_MS, awakeShare: 1 };
  const connection = new DeviceConnection(sublet.mqttUrl, {
    id,
    credentials: enrolment.credentials,
  });
  const rig = new Rig({ seed: id, profile, linkFaultRate: 0 }, connection, Date.now());
  rigs.push(rig);

  const device = { id, rig };
  await wake(sublet, device);
  await runUntilItGrows(sublet, device, tasks[0]);
  return device;
}

async function runUntilItGrows(sublet, device, task: string) {
  const ticks = () => device.rig.device.trueTicks.get(task) ?? 0;
  const before = ticks();
  await expect.poll(() => wake(sublet, device).then(ticks)).toBeGreaterThan(before);
}

/** Lets an awake device act on a change as soon as that reaches it. */
async function obeyNext({ rig }) {
  await expect.poll(() => rig.device.isNews(rig.connection.desired)).toBe(true);
  await rig.tick(Date.now());
}

const taskRow = (page: Page, task: string) => row(page.getByRole('table', { name: 'Tasks' }), task);
const banRow = (page: Page, text: string) =>
  row(page.getByRole('table', { name: 'Bans in force' }), text);

async function expectTicks(page: Page, task: string, ticks: number) {
  await expect(taskRow(page, task).locator('data').last()).toHaveAttribute('value', String(ticks));
}

async function ban(page: Page, question: string, reason: string) {
  await page.getByLabel('Reason').fill(reason);
  await expect(page.getByRole('dialog', { name: question })).toBeVisible();
  await confirm(page, 'Ban');
}

async function signInAs(page: Page, sublet, role: string, tenant?: string) {
  const user = await sublet.addUser(`${role}-${crypto.randomUUID()}@example.test`, role, tenant);
  await page.goto('/bans');
  await signIn(page, user);
  await expect(page.getByRole('heading', { name: 'Bans', exact: true })).toBeVisible();
}

async function runUpEightEuros(sublet, id: string) {
  const free = { model: 'unit', unitPrice: '0' };
  const ticks = { standard: { model: 'unit', unitPrice: '0.01' } };
  const terms = { ticks, stack: free, memory: free, code: free, secrets: free, placement: free };
  await sublet.api.post('/plans', { id, name: id, currency: 'EUR', terms });
  await sublet.api.put(`/tenants/${id}/plans/${monthOf(new Date())}`, { plan: id });

  const device = await sublet.addDevice(`${id}-1`, [id]);
  await device.report(report({ [id]: 800 }, { elapsedMs: 1000 }));
  await device.end();
}

test("a ban is pending, then applied; its ticks stop, and its neighbour's go on", async ({
  page,
  sublet,
}) => {
  await sublet.addTenant('noise-map');
  await sublet.addTenant('air-quality');
  const lamp = await simulate(sublet, 'lamp-1', ['noise-map', 'air-quality']);
  const { trueTicks } = lamp.rig.device;
  await signInAs(page, sublet, 'operator');
  await page.goto('/devices/lamp-1');
  const desired = page.getByRole('region', { name: 'Desired and reported' });
  await expect(desired).toContainText('Applied');

  await button(taskRow(page, 'noise-map'), 'Ban').click();
  await expect(page.getByRole('dialog', { name: 'Ban noise-map on lamp-1?' })).toBeVisible();
  await expectAccessible(page);
  await ban(page, 'Ban noise-map on lamp-1?', 'Floods the uplink');
  await expect(taskRow(page, 'noise-map')).toContainText('Ban pending');
  await expect(banRow(page, 'Floods the uplink')).toContainText('0 of 1 confirmed');
  await expect(desired).toContainText('Pending');
  await expectAccessible(page);

  await obeyNext(lamp);
  await expect(banRow(page, 'Floods the uplink')).toContainText('Applied');
  await expect(taskRow(page, 'noise-map')).toContainText('Banned: operator');
  await expect(desired).toContainText('Applied');
  await expect(page.getByRole('table', { name: 'Timeline' })).toContainText('Ban ordered');

  const ticksAtBan = trueTicks.get('noise-map');
  await runUntilItGrows(sublet, lamp, 'air-quality');
  await expectTicks(page, 'air-quality', trueTicks.get('air-quality'));
  await expectTicks(page, 'noise-map', ticksAtBan);

  await button(banRow(page, 'Floods the uplink'), 'Lift').click();
  await confirm(page, 'Lift ban');
  await expect(taskRow(page, 'noise-map')).toContainText('Lift pending');
  await obeyNext(lamp);
  await runUntilItGrows(sublet, lamp, 'noise-map');
  await expectTicks(page, 'noise-map', trueTicks.get('noise-map'));
  await page.goto('/bans');
  await expect(row(page.getByRole('table', { name: 'Ended bans' }), 'Floods')).toContainText(
    'Lifted',
  );
});

test('a ban stays pending until a sleeping device wakes', async ({ page, sublet }) => {
  await sublet.addTenant('soil-probe');
  await sublet.api.post('/fleets', { id: 'orchard', name: 'Orchard' });
  const { settings } = await sublet.api.get('/fleets/orchard/settings');
  // Its long wakes give it ticks within the test's few seconds.
  const sleepy = { ...settings, roundsPerWake: 1000, sleepMs: HOUR_MS };
  await sublet.api.put('/fleets/orchard/settings', sleepy);
  const awake = await simulate(sublet, 'probe-1', ['soil-probe']);
  const sleeper = await simulate(sublet, 'probe-2', ['soil-probe'], { fleet: 'orchard' });
  await signInAs(page, sublet, 'operator');

  await button(page, 'New ban').click();
  await page.getByRole('dialog').getByLabel('Task', { exact: true }).first().fill('soil-probe');
  await ban(page, 'Ban soil-probe on 2 devices?', 'Drains the battery');
  await obeyNext(awake);
  await published(sublet, 'probe-2');
  await sleeper.rig.tick(Date.now());

  const listed = banRow(page, 'Drains the battery');
  await expect(listed).toContainText('Pending');
  await button(listed, '1 of 2 confirmed').click();
  await expect(row(page.getByRole('dialog'), 'probe-2')).toContainText('Sleeping');
  await expect(row(page.getByRole('dialog'), 'probe-1')).toHaveCount(0);
  await page.keyboard.press('Escape');
  await expectAccessible(page);
  await page.goto('/devices?flag=pending&search=probe');
  await expect(row(page, 'probe-')).toHaveText([/probe-2.*Pending/]);

  await page.goto('/bans');
  await expect(listed).toContainText('Pending');
  await wake(sublet, sleeper);
  await expect(listed).toContainText('Applied');
});

test('an operator clears an automatic ban, and bans on a selection', async ({ page, sublet }) => {
  await sublet.addTenant('tide-gauge');
  const workload = { share: 0.2, peakHour: 0, swing: 0, weekend: 1, crashesPerDay: 1e12 };
  const workloads = new Map([['tide-gauge', workload]]);
  const buoy = await simulate(sublet, 'buoy-1', ['tide-gauge'], { workloads });
  await signInAs(page, sublet, 'operator');

  const automatic = row(page.getByRole('table', { name: 'Automatic bans' }), 'tide-gauge');
  await expect(page.getByRole('table', { name: 'Crashes' })).toContainText('Out-of-bounds');
  await button(automatic, 'Clear everywhere').click();
  await confirm(page, 'Clear ban');
  await expect(automatic).toContainText('Clearing pending');
  await expectAccessible(page);
  workload.crashesPerDay = 0;
  await obeyNext(buoy);
  await expect(automatic).toHaveCount(0);

  await page.goto('/devices?search=buoy');
  await page.getByLabel('Select buoy-1').check();
  await button(page, 'Ban').click();
  await page.getByLabel('Scope').selectOption('Every task of a tenant');
  await page.getByRole('dialog').getByLabel('Tenant').selectOption('tide-gauge');
  await page.getByLabel('Ends').selectOption('In a day');
  await ban(page, 'Ban 1 task of tide-gauge on 1 device?', 'Keeps crashing');
  await page.goto('/tenants/tide-gauge');
  await expect(banRow(page, 'Keeps crashing')).toContainText(/Ends in (23 h|1 day)/);
});

test('on a phone, a tenant reads its own bans and has its budget stop its tasks', async ({
  page,
  sublet,
}) => {
  await sublet.addTenant('bin-level');
  await runUpEightEuros(sublet, 'bin-level');
  await sublet.addTenant('bike-count');
  await sublet.api.post('/bans', { task: 'bin-level', reason: 'Sends <b>too much</b>' });
  await sublet.api.post('/bans', { task: 'bike-count', reason: 'Not for other eyes' });
  await page.setViewportSize({ width: 375, height: 800 });
  await signInAs(page, sublet, 'tenant', 'bin-level');

  await expect(banRow(page, 'bin-level')).toContainText('Operator: Sends <b>too much</b>');
  await expect(page.getByRole('main')).not.toContainText('Not for other eyes');
  await expect(page.getByRole('main').getByRole('button')).toHaveText(['0 of 1 confirmed']);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
  await expectAccessible(page);

  await page.goto('/');
  await button(page, 'Set budget').click();
  await page.getByLabel('Budget in EUR').fill('5');
  await page.getByRole('radio', { name: 'Stop' }).check();
  await expectAccessible(page);
  await confirm(page, 'Save');
  await expect(page.getByRole('region', { name: 'Budget' })).toContainText('every task stops');
  await expect(page.getByRole('alert')).toContainText('Tasks have been stopped since');
  await expect(banRow(page, 'Budget:')).toContainText('Until the budget allows');

  await button(page, 'Change budget').click();
  await page.getByLabel('Budget in EUR').fill('25');
  await confirm(page, 'Save');
  await expect(banRow(page, 'Budget:')).toHaveCount(0);
  await expect(page.getByText('The budget is spent.')).toBeHidden();
});
