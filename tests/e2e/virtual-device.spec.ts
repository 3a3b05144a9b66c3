import { mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { buildVirtualDevice } from '@sublet/infra/firmware/build-linux';
import { enrolVirtualDevice } from '@sublet/infra/firmware/enrol-virtual-device';
import { exampleProgram } from '@sublet/infra/firmware/examples';
import { fetchFleetPrograms, recordImage } from '@sublet/infra/firmware/fleet-programs';
import { VirtualDevice } from '@sublet/infra/firmware/virtual-device';
import { createApiClient } from '@sublet/infra/system/api-client';
import { button, confirm, row, test } from './fixtures.ts';

test.use({ installation: 'virtual-device' });

const FLEET = 'virtual';
const DEVICE = 'virtual-1';
const TASKS = ['virtual-banned', 'virtual-moved', 'virtual-steady'];

let dir;
let device;

test.afterEach(async () => {
  await device?.cutPower();
  if (dir) await rm(dir, { recursive: true });
});

/** Takes three tenants' programs from upload to a device, and gives the lines that it prints. */
async function startDevice(sublet) {
  dir = await mkdtemp(join(tmpdir(), 'sublet-e2e-device-'));
  const api = createApiClient(sublet);
  await api.post('/fleets', { id: FLEET, name: 'Virtual' });
  const { settings } = await api.get(`/fleets/${FLEET}/settings`);
  await api.put(`/fleets/${FLEET}/settings`, { ...settings, reportIntervalMs: 1000 });
  await enrolVirtualDevice(api, { id: DEVICE, fleet: FLEET, dir });

  for (const task of TASKS) {
    await sublet.addTenant(task);
    const wasm = await exampleProgram('checksum.c');
    const { id } = await api.postModule(`/tasks/${task}/programs`, wasm);
    await api.post(`/programs/${id}/approve`);
    await api.post('/placements', { task, device: DEVICE });
  }
  const programs = await fetchFleetPrograms(api, FLEET);
  const image = await buildVirtualDevice({ programs, version: '1', outFile: join(dir, 'image') });
  await recordImage(api, FLEET, image);

  const lines = [];
  device = new VirtualDevice({ image: image.file, dir, showReports: true });
  device.on('line', (line) => lines.push(line));
  device.on('boot', (reset) => lines.push({ type: 'boot', reset }));
  device.start();
  return lines;
}

function ticksIn(counters, task: string, tier?: string): number {
  const entries = counters.filter((one) => one.task === task && (!tier || one.tier === tier));
  return entries.reduce((sum, { ticks }) => sum + ticks, 0);
}

/** What it saves as it is switched off, which has passed through no broker. */
async function countersInFlash() {
  await device.stop();
  const saved = (await readdir(join(dir, 'flash'))).filter((key) => key.startsWith('usage'));
  expect(saved).toHaveLength(1);
  return JSON.parse(await readFile(join(dir, 'flash', saved[0]), 'utf8')).tasks;
}

test('the firmware runs three tenants, obeys the dashboard, and is counted exactly', async ({
  owner: page,
  sublet,
}) => {
  const lines = await startDevice(sublet);
  const reported = () => lines.findLast(({ type }) => type === 'report')?.report.tasks ?? [];
  const logged = (task) => lines.filter((line) => line.kind === 'log' && line.task === task).length;
  const taskRow = (task) => row(page.getByRole('table', { name: 'Tasks' }), task);

  /** Long enough for any other task that may run to have run. */
  async function expectToWork(task: string, tier: string) {
    const [logsBefore, ticksBefore] = [logged(task), ticksIn(reported(), task, tier)];
    await expect.poll(() => logged(task)).toBeGreaterThan(logsBefore + 1);
    await expect.poll(() => ticksIn(reported(), task, tier)).toBeGreaterThan(ticksBefore);
  }

  async function ban(task: string) {
    await button(taskRow(task), 'Ban').click();
    await page.getByLabel('Reason').fill('To see it stop');
    await confirm(page, 'Ban');
    await expect(taskRow(task)).toContainText('Banned: operator');
  }

  await page.goto(`/devices/${DEVICE}`);
  await Promise.all(TASKS.map((task) => expectToWork(task, 'standard')));

  await test.step('a ban stops one task', async () => {
    await ban('virtual-banned');
    const state = () => [ticksIn(reported(), 'virtual-banned'), logged('virtual-banned')];
    const atBan = state();
    await expectToWork('virtual-steady', 'standard');
    expect(state()).toEqual(atBan);
  });

  await test.step('a moved task counts on in its new tier', async () => {
    await page.goto('/tasks/virtual-moved');
    await button(page, 'Edit').click();
    await page.getByRole('dialog').getByLabel('Tier').selectOption('Priority');
    await confirm(page, 'Save');
    await expect.poll(() => ticksIn(reported(), 'virtual-moved', 'priority')).toBeGreaterThan(0);
    const atMove = ticksIn(reported(), 'virtual-moved', 'standard');
    await expectToWork('virtual-moved', 'priority');
    expect(ticksIn(reported(), 'virtual-moved', 'standard')).toBe(atMove);
  });

  await test.step("once all stand still, the dashboard's ticks are the device's", async () => {
    await page.goto(`/devices/${DEVICE}`);
    await ban('virtual-moved');
    await ban('virtual-steady');
    const counters = await countersInFlash();
    for (const task of TASKS) {
      const shown = taskRow(task).locator('data').last();
      await expect(shown).toHaveAttribute('value', String(ticksIn(counters, task)));
    }
  });

  expect(lines.filter(({ type }) => type === 'boot')).toHaveLength(1);
  expect((await sublet.api.get(`/holds?device=${DEVICE}`)).items).toEqual([]);
});
