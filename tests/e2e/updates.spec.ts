import { execFile } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from '@playwright/test';
import { buildVirtualDevice } from '@sublet/infra/firmware/build-linux';
import { enrolVirtualDevice } from '@sublet/infra/firmware/enrol-virtual-device';
import { exampleProgram } from '@sublet/infra/firmware/examples';
import { VirtualDevice } from '@sublet/infra/firmware/virtual-device';
import { createApiClient } from '@sublet/infra/system/api-client';
import { monthOf } from '@sublet/schemas/months';
import { deviceTopic } from '@sublet/schemas/mqtt/topics';
import { newKey, newRelease } from '../releases/fixture.ts';
import { COMMAND } from '../support/command-path.ts';
import { signInAsTenant } from './billing.ts';
import { button, confirm, expectAccessible, report, row, stat, test } from './fixtures.ts';

test.use({ installation: 'updates' });

const FLEET = 'harbour';
const DEVICE = 'harbour-1';
const TENANT = 'buoys';

const key = newKey();
let dir;
let device;

test.beforeAll(async ({ sublet }) => {
  await sublet.api.post('/release-keys', { name: 'Test key', publicKey: key.publicPem });
});

test.afterEach(async () => {
  await device?.cutPower();
  if (dir) await rm(dir, { recursive: true });
  dir = device = undefined;
});

/** A device whose factory image trusts the key, and holds no program for the tenant's task. */
async function startDevice(sublet) {
  const api = createApiClient(sublet);
  await api.post('/fleets', { id: FLEET, name: 'Harbour' });
  const { settings } = await api.get(`/fleets/${FLEET}/settings`);
  await api.put(`/fleets/${FLEET}/settings`, { ...settings, reportIntervalMs: 1000 });
  await enrolVirtualDevice(api, { id: DEVICE, fleet: FLEET, dir });
  await api.post('/placements', { task: TENANT, device: DEVICE });

  const { file } = await buildVirtualDevice({
    programs: [],
    version: '1.0.0',
    trustedKeys: [key.publicPem],
    outFile: join(dir, 'factory'),
  });
  device = new VirtualDevice({ image: file, dir });
  device.start();
}

async function buildRelease({ url, token }, version: string): Promise<string> {
  const keyFile = join(dir, 'release.key');
  await writeFile(keyFile, key.privatePem, { mode: 0o600 });
  const options = ['--fleet', FLEET, '--target', 'linux', '--version', version, '--key', keyFile];
  const { stdout } = await promisify(execFile)(
    process.execPath,
    [COMMAND, 'firmware', 'build', ...options, '--out', join(dir, version), '--url', url, '--json'],
    { env: { ...process.env, SUBLET_TOKEN: token } },
  );
  return JSON.parse(stdout).releaseFile;
}

async function billedTicks({ api }): Promise<number> {
  const { lines } = await api.get(`/tenants/${TENANT}/bill?month=${monthOf(new Date())}`);
  return Number(lines.find(({ meter }) => meter === 'ticks')?.quantity ?? 0);
}

test("a tenant's new program is released, rolled out, run and billed", async ({
  owner,
  browser,
  sublet,
}) => {
  dir = await mkdtemp(join(tmpdir(), 'sublet-e2e-update-'));
  await sublet.addTenant(TENANT, 'Buoy Watch');
  await startDevice(sublet);
  const tenant = await (await browser.newContext()).newPage();
  await signInAsTenant(tenant, sublet, TENANT);
  const dialog = owner.getByRole('dialog');

  await test.step('the tenant uploads it, and an operator approves it', async () => {
    const buffer = Buffer.from(await exampleProgram('checksum.c'));
    await tenant.goto(`/tasks/${TENANT}`);
    await button(tenant, 'Upload a program').click();
    await tenant.getByLabel('Label').fill('v1');
    const module = { name: 'checksum.wasm', mimeType: '', buffer };
    await tenant.getByLabel('WebAssembly module').setInputFiles(module);
    await confirm(tenant, 'Upload');

    await owner.goto('/programs');
    await button(row(owner, TENANT), 'Review').click();
    await confirm(owner, 'Approve');
    await expect(tenant.getByText('Not in the firmware yet on 1 device.')).toBeVisible();
  });

  await test.step('it is built into a signed release, which is uploaded', async () => {
    const releaseFile = await buildRelease(sublet, '1.1.0');
    await owner.goto('/releases');
    await button(owner, 'Upload a release').first().click();
    await owner.getByLabel('Signed image').setInputFiles(releaseFile);
    await confirm(owner, 'Upload');
    await expect(owner.getByRole('heading', { level: 1 })).toHaveText('1.1.0');
    await expect(row(owner, 'Buoy Watch')).toContainText('v1');
    expect(await billedTicks(sublet)).toBe(0);
  });

  await test.step('it is rolled out', async () => {
    await button(owner, 'Roll out').click();
    const start = button(dialog, 'Start rollout');
    await expect(start).toHaveAccessibleDescription('Choose a fleet or a tag.');
    await dialog.getByLabel('Devices', { exact: true }).selectOption('Harbour');
    await expect(dialog).toHaveAccessibleName('Roll out 1.1.0 to 1 device?');

    await button(dialog, 'Advanced settings').click();
    const waves = dialog.getByLabel('Waves, in %');
    await waves.fill('50, 20');
    await expect(waves).toHaveAccessibleDescription(/rising percentages/);
    await expect(start).toBeDisabled();
    await waves.clear();
    await dialog.getByLabel('Soak, in minutes').fill('0');
    await expect(dialog).toContainText('No wave is watched');
    await expectAccessible(owner);
    await confirm(owner, 'Start rollout');

    await expect(row(owner, DEVICE)).toContainText('UpdatedFrom 1.0.0');
    await expect(owner.getByText('Devices that join the fleet get this release.')).toBeVisible();
    await owner.getByRole('link', { name: DEVICE }).click();
    await expect(owner.getByRole('region', { name: 'Updates' })).toContainText('Runs1.1.0');
    await expect(row(owner, 'Firmware updated')).toBeVisible();
  });

  await test.step('the tenant sees it run, and on the bill', async () => {
    const progress = tenant.getByRole('list', { name: 'Progress of v1' });
    await expect(progress).toContainText('On 1 of 1 device');
    await expect.poll(() => billedTicks(sublet)).toBeGreaterThan(0);
    await tenant.getByRole('link', { name: 'Bill', exact: true }).click();
    await button(tenant, 'CPU time, standard tier').click();
    await expect(button(tenant, TENANT)).toBeVisible();
  });
  await tenant.context().close();
});

test("a halted rollout shows its canary's reason", async ({ owner: page, sublet }) => {
  const firmware = { chip: 'esp32s3', version: '2.0', digest: 'd'.repeat(64), takesUpdates: true };
  const inventoryOf = (seq, update?) =>
    report({}, { seq, inventory: { firmware, update, tasks: [] } });
  const file = newRelease(key, { version: '2.1' });
  const release = await createApiClient(sublet).postBytes('/releases', file);

  // Whichever of them is the canary falls back.
  const offered = new Set();
  const devices = [];
  for (const id of ['quay-1', 'quay-2']) {
    const quay = await sublet.addDevice(id);
    await quay.report(inventoryOf(1));
    quay.client.on('message', (_topic, payload) => {
      const attempt = JSON.parse(payload.toString()).update?.attempt;
      if (attempt === undefined) return;
      offered.add(id);
      void quay.publish(
        'report',
        inventoryOf(2, { attempt, stage: 'failed', reason: 'fell_back' }),
      );
    });
    await quay.client.subscribeAsync(deviceTopic(id, 'desired'), { qos: 1 });
    devices.push(quay);
  }

  await page.goto('/devices?search=quay');
  await page.getByLabel('Select all on this page').check();
  await button(page, 'Update firmware').click();
  await page.getByRole('dialog').getByLabel('Release').selectOption(release.id);
  await expect(page.getByRole('list', { name: 'Waves' })).toHaveText(
    /Canary1 deviceWave 11 device/,
  );
  await confirm(page, 'Start rollout');

  await expect(page.getByRole('alert')).toContainText('A canary failed to update.');
  await stat(page, 'Failed').getByRole('link', { name: 'See why' }).click();
  await expect(page).toHaveURL(/state=failed/);
  await expect(row(page, 'quay-')).toHaveText([/crashed or hung.*roll out a fixed release/]);
  const giveBack = button(page, 'Return to previous release');
  await expect(giveBack).toHaveAccessibleDescription('No device has updated.');
  await expectAccessible(page);

  await page.goto('/');
  await page.getByRole('region', { name: 'Rollouts' }).getByRole('link', { name: '2.1' }).click();
  await button(page, 'Abort').click();
  await expect(page.getByRole('dialog')).toHaveAccessibleName(/1 remaining device/);
  await confirm(page, 'Abort');
  await expect(row(page, 'Cancelled')).toContainText('quay-');
  expect(offered.size).toBe(1);

  await page.goto('/rollouts?state=aborted');
  await expect(row(page, '2.1 to 2 devices')).toContainText('0 of 2 updated, 1 failed');
  await expectAccessible(page);
  await Promise.all(devices.map((quay) => quay.end()));
});
