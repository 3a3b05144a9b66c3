import { createHmac, randomBytes } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { buildVirtualDevice } from '@sublet/infra/firmware/build-linux';
import { enrolVirtualDevice } from '@sublet/infra/firmware/enrol-virtual-device';
import { exampleProgram } from '@sublet/infra/firmware/examples';
import { fetchFleetPrograms, recordImage } from '@sublet/infra/firmware/fleet-programs';
import { VirtualDevice } from '@sublet/infra/firmware/virtual-device';
import { createApiClient } from '@sublet/infra/system/api-client';
import { signInAsTenant } from './billing.ts';
import { button, confirm, expectAccessible, row, test } from './fixtures.ts';

test.use({ installation: 'tenant-services' });

/** Each is a tenant and its task. The neighbour's program has the first id in it. */
const WITNESS = 'demo-witness';
const NEIGHBOUR = 'demo-neighbour';
const FLEET = 'virtual';
const DEVICE = 'virtual-1';
const PHONE = { width: 375, height: 720 };
const STAMPED = /(-?\d+@\d+) ([0-9a-f]{64})/;

let dir;
let device;

test.afterEach(async () => {
  await device?.cutPower();
  if (dir) await rm(dir, { recursive: true });
});

async function addProgram(sublet, task, example) {
  await sublet.addTenant(task, `${example} company`);
  const path = `/tasks/${task}/programs?memoryBytes=4096`;
  await createApiClient(sublet).postModule(path, await exampleProgram(example));
}

async function startDevice(sublet) {
  dir = await mkdtemp(join(tmpdir(), 'sublet-e2e-services-'));
  const api = createApiClient(sublet);
  await api.post('/fleets', { id: FLEET, name: 'Virtual' });
  await enrolVirtualDevice(api, { id: DEVICE, fleet: FLEET, dir });
  for (const task of [WITNESS, NEIGHBOUR]) await api.post('/placements', { task, device: DEVICE });

  const programs = await fetchFleetPrograms(api, FLEET);
  const image = await buildVirtualDevice({ programs, version: '1', outFile: join(dir, 'image') });
  await recordImage(api, FLEET, image);
  device = new VirtualDevice({ image: image.file, dir });
  device.start();
}

async function decide(scope, need, verb) {
  await button(row(scope, need), verb).click();
  await confirm(scope.page(), verb);
}

const table = (page, name) => page.getByRole('table', { name, exact: true });

test('a tenant gets readings with a MAC, and its co-tenant gets nothing of them', async ({
  owner,
  browser,
  sublet,
}) => {
  const key = randomBytes(16).toString('hex');
  const witness = await (await browser.newContext({ viewport: PHONE })).newPage();
  const neighbour = await (await browser.newContext()).newPage();
  await Promise.all([
    addProgram(sublet, WITNESS, 'witness'),
    addProgram(sublet, NEIGHBOUR, 'neighbour'),
  ]);
  await signInAsTenant(witness, sublet, WITNESS);
  await signInAsTenant(neighbour, sublet, NEIGHBOUR);

  /** How the neighbour's latest attempt of each kind ended. */
  async function attempts() {
    const answer = await neighbour.request.get(`/api/v1/tasks/${NEIGHBOUR}/messages`);
    const { items } = await answer.json();
    return Object.fromEntries(items.reverse().map(({ topic, text }) => [topic, text]));
  }

  await test.step('the operator sees what each program needs, and approves the programs', async () => {
    await owner.goto('/programs');
    await button(row(owner, WITNESS), 'Review').click();
    await expect(row(table(owner, 'Needs'), 'sensor:temperature')).toContainText('Requested');
    await expect(row(owner.getByRole('dialog'), 'Memory').first()).toBeVisible();
    await confirm(owner, 'Approve');
    const { items } = await sublet.api.get(`/programs?task=${NEIGHBOUR}`);
    await sublet.api.post(`/programs/${items[0].id}/approve`);
  });

  await test.step('with a key but no grants, the program gets nowhere', async () => {
    await witness.goto(`/tasks/${WITNESS}`);
    await button(witness, 'Add a secret').click();
    const dialog = witness.getByRole('dialog');
    await dialog.getByLabel('Name').fill('stamp');
    await dialog.getByLabel('MAC key').check();
    await dialog.getByRole('textbox', { name: 'Secret' }).fill(key);
    await confirm(witness, 'Add secret');

    await startDevice(sublet);
    await expect(table(witness, 'Messages')).toContainText(
      'The key is there, and I cannot read it',
    );
    await expect(table(witness, 'Messages')).toContainText('Waiting for the sensor');
    await expect(table(witness, 'Messages')).not.toContainText('stamped');
  });

  await test.step('once granted, its readings arrive, and their MAC holds', async () => {
    await owner.goto('/');
    await owner.getByRole('link', { name: 'Review 5 grants waiting' }).click();
    for (const need of ['sensor:temperature', 'service:mac']) {
      await decide(table(owner, 'Waiting grants'), `${need} for ${WITNESS}`, 'Approve');
    }
    await expect(table(witness, 'Messages')).toContainText(STAMPED);
    const [, reading, mac] = STAMPED.exec(await table(witness, 'Messages').innerText());
    expect(mac).toBe(createHmac('sha256', key).update(reading).digest('hex'));
    await expect(row(table(witness, 'Grants'), 'service:mac')).toContainText('In force');
  });

  await test.step("the co-tenant's attempts on the secret, queue, file and mailbox fail", async () => {
    const waiting = table(owner, 'Waiting grants');
    await decide(waiting, `peer:${WITNESS}`, 'Approve');
    // This restarts its program, so what follows was tried while all four were there.
    await decide(waiting, `service:mac for ${NEIGHBOUR}`, 'Approve');
    await expect.poll(attempts).toEqual({
      'read-secret': 'not found',
      'use-key': 'not found',
      'read-queue': 'not found',
      subscribe: 'denied',
      'open-file': 'denied',
      'take-mail': 'nothing there',
      'send-mail': 'denied',
    });
    for (const part of ['messages', 'secrets']) {
      const answer = await neighbour.request.get(`/api/v1/tasks/${WITNESS}/${part}`);
      expect(answer.status()).toBe(404);
    }
    await expectAccessible(owner);
  });

  await test.step("only the tenant's consent opens its mailbox, and no more than that", async () => {
    const requests = table(witness, 'Requests to this task');
    await expect(requests).toContainText('neighbour company');
    await expectAccessible(witness);
    expect(await witness.locator('html').evaluate((page) => page.scrollWidth)).toBe(PHONE.width);

    await decide(requests, NEIGHBOUR, 'Agree');
    await expect.poll(attempts).toMatchObject({
      'send-mail': 'allowed',
      'open-file': 'denied',
      'read-secret': 'not found',
    });
    await decide(requests, NEIGHBOUR, 'Withdraw');
    await expect.poll(attempts).toMatchObject({ 'send-mail': 'denied' });
  });
});
