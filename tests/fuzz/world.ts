import { evaluateBudgetAlerts } from '@sublet/api/alerts/evaluate';
import { HOUR_MS } from '@sublet/schemas/durations';
import { connectDevice, type Credentials } from '../support/device.ts';
import { addCustomer, termsWith, unit } from '../pricing/fixture.ts';
import { approved, upload } from '../programs/fixture.ts';
import { newImage, newKey, newRelease } from '../releases/fixture.ts';
import type { Firmware } from '../rollouts/fixture.ts';
import type { App } from '../support/app.ts';
import type { Client } from '../support/client.ts';
import { addUser, invite, PASSWORD } from '../support/people.ts';

const TENANT = 'acme';
const TASK = 'acme-task';

async function create(api: Client, path: string, body?: unknown): Promise<string> {
  return ((await api.post(path, body)) as { id: string }).id;
}

async function addBooks(
  app: App,
  tenant: Client,
  customer: Awaited<ReturnType<typeof addCustomer>>,
) {
  await customer.run(5_000_000, '2025-01-20T00:00:00Z');
  await customer.run(9000, new Date().toISOString(), { hours: 2 });
  for (const month of ['2025-01', '2025-02']) {
    const { path } = await customer.invoice(month);
    await tenant.post(`${path}/disputes`, { line: 'stack', message: 'Too much.' });
    await app.api.post(`${path}/credit-notes`, { line: 'stack', amount: '1', reason: 'Goodwill' });
    await app.api.post(`${path}/payments`, {
      amount: '1',
      paidOn: new Date().toISOString().slice(0, 10),
    });
  }
  await tenant.put(`/tenants/${TENANT}/billing/budget`, { monthlyBudget: '1' });
  await tenant.put(`/tenants/${TENANT}/billing/details`, {
    legalName: 'Acme',
    address: '1 Test Street',
    country: 'DE',
    vatId: null,
    email: 'bills@example.test',
  });
  await evaluateBudgetAlerts(app, new Date());
}

/** A device that takes updates and settings, and reports more ticks than can be true. */
async function addBoard(app: App, id: string, firmware: Firmware) {
  const enrolled = (await app.api.post('/devices', { id, fleet: 'field', tags: ['roof'] })) as {
    id: string;
    credentials: Credentials;
  };
  await app.api.post('/placements', { task: TASK, device: id });
  const device = await connectDevice(app.config.deviceMqttUrl, enrolled);
  const report = {
    epoch: 'e1',
    seq: 1,
    elapsedMs: HOUR_MS,
    nextReportMs: HOUR_MS,
    tasks: [{ task: TASK, tier: 'standard', ticks: 2 * HOUR_MS }],
    banned: [{ task: TASK, cause: 'crash', remainingMs: HOUR_MS }],
    inventory: {
      firmware: { ...firmware, takesUpdates: true },
      tasks: [],
      connection: { revision: 0 },
    },
  };
  await device.report(report);
  await device.end();
}

async function addFleet(app: App) {
  const key = newKey();
  await app.api.post('/release-keys', { name: 'Key', publicKey: key.publicPem });
  const running = (await app.api.post('/releases', newRelease(key))) as Firmware;
  const release = await create(app.api, '/releases', newRelease(key));
  await app.api.post('/images/inspect', newImage());

  await app.api.post('/fleets', { id: 'field', name: 'Field' });
  await app.api.patch('/fleets/field/capacity', { openToRequests: true });
  for (const id of ['board-1', 'board-2']) await addBoard(app, id, running);
  await app.api.post('/rollouts', { release, devices: { filter: { fleet: 'field' } } });
  await app.api.post('/devices/connection', {
    devices: { ids: ['board-1'] },
    wifi: { ssid: 'Test', password: 'not a real one' },
  });
  for (const path of ['/devices/import/preview', '/devices/import']) {
    await app.api.post(`${path}?fleet=field`, 'id,name,tags\nnew-1,"One, two",roof\nnew-2,,\n');
  }
}

async function addWork(app: App, tenant: Client) {
  const terms = termsWith({ ticks: { standard: unit('0.001'), priority: unit('0.002') } });
  const month = new Date().toISOString().slice(0, 7);
  await app.api.put(`/plans/${TENANT}-plan/versions/${month}`, { terms });
  await app.api.post('/plans/preview', { currency: 'EUR', terms, quantities: { stack: '2' } });
  await app.api.post('/tasks', { id: 'coded', tenant: TENANT, tier: 'standard' });
  await approved(app, 'coded');
  await upload(tenant, 'coded');
  await tenant.post('/requests', { kind: 'tier', task: TASK, tier: 'priority' });
  await tenant.post('/requests', { kind: 'place', task: 'coded', fleet: 'field', devices: 1 });
  await app.api.post('/standing-placements', { task: TASK, tag: 'roof' });
  await app.api.post('/bans', { task: TASK, device: 'board-2', reason: 'A test' });
}

/** One of most things, so that handlers have something to work on. Gives the two callers. */
export async function seedWorld(app: App, webhookUrl: string) {
  const customer = await addCustomer(app, TENANT);
  await (await addCustomer(app, 'rival')).invoice();
  const hook = await create(app.api, '/webhooks', { url: webhookUrl, events: ['ban.created'] });
  await app.api.post(`/webhooks/${hook}/test`);

  async function addCaller(role: 'manufacturer' | 'tenant', tenantId?: string) {
    const user = await addUser(app, role, tenantId);
    const { id, token, api } = await user.createToken();
    await user.browser.signIn(user.email);
    await api.put('/session/password', { currentPassword: PASSWORD, newPassword: PASSWORD });
    return { role, token, api, ownIds: [user.id, id] };
  }
  const tenant = await addCaller('tenant', TENANT);
  const manufacturer = await addCaller('manufacturer');
  await app.as().post('/invitations/inspect', { token: (await invite(app, 'viewer')).token });

  await addBooks(app, tenant.api, customer);
  await addFleet(app);
  await addWork(app, tenant.api);
  return [manufacturer, tenant];
}
