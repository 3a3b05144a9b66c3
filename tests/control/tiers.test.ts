import { changeTaskWithNotice } from '@sublet/api/control/tiers/move';
import { HOUR_MS } from '@sublet/schemas/durations';
import { addMonths, endOfMonth, monthOf, startOfMonth } from '@sublet/schemas/months';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { addTasks, report } from '../metering/fixture.ts';
import { startApp } from '../support/app.ts';
import { addUser, asTenant } from '../support/people.ts';
import { addListeningDevice } from './fixture.ts';
import { NO_NOTICES, noticesTo } from './notices.ts';

const month = monthOf(new Date());
const monthMs = endOfMonth(month).getTime() - startOfMonth(month).getTime();

let app;
beforeAll(async () => {
  app = await startApp();
});
afterAll(() => app.stop());

async function sharedDevice(id, tasks) {
  await addTasks(app, ...tasks);
  return addListeningDevice(app, id, tasks);
}

/** A euro for each million ticks in the tiers named, and nothing for the rest. */
async function priceTiers(tenant, eurosByTier) {
  const priced = (unitPrice) => ({ model: 'unit', unitPrice, per: '1000000' });
  const ticks = Object.fromEntries(
    Object.entries(eurosByTier).map(([tier, euros]) => [tier, priced(euros)]),
  );
  const free = priced('0');
  const terms = { ticks, stack: free, memory: free, code: free, secrets: free, placement: free };
  await app.api.post('/plans', { id: tenant, name: tenant, currency: 'EUR', terms });
  await app.api.put(`/tenants/${tenant}/plans/${month}`, { plan: tenant });
}

const eurosFor = (share, perMillion) => ((monthMs * share * perMillion) / 1e6).toFixed(2);

test('a new tier has no price, and cannot be used until a plan gives it one', async () => {
  const device = await sharedDevice('new-1', ['early']);
  const created = await app.api.post('/tiers', { id: 'gold', name: 'Gold', kind: 'shared' });
  expect(created).toMatchObject({ weight: 1, sliceMs: 2000, taskCount: 0, prices: [] });

  for (const [method, path] of [
    ['POST', '/tasks/early/preview'],
    ['PATCH', '/tasks/early'],
  ]) {
    const refused = await app.api.send(method, path, { tier: 'gold' });
    expect(refused.body.detail).toContain('no price for tier "gold"');
  }

  await priceTiers('early-co', { standard: '1', gold: '1' });
  await app.api.patch('/tasks/early', { tier: 'gold' });
  expect((await device.latest()).tiers).toMatchObject([{ tier: 'gold' }]);
  expect(await noticesTo(app, 'early-co')).toEqual(NO_NOTICES);
});

test.each([
  [{ sliceMs: 2001 }, 422, 'sliceMs'],
  [{ weight: 0 }, 422, 'weight'],
  [{ kind: 'deadline', periodMs: 100 }, 422, 'budgetMs'],
  [{ kind: 'deadline', budgetMs: 101, periodMs: 100 }, 422, 'budgetMs'],
  [{ periodMs: 100 }, 422, 'periodMs'],
  [{ id: 'standard' }, 409, 'id'],
])('a tier with %j is refused', async (fault, status, field) => {
  const body = { id: 'bad', name: 'Bad', kind: 'shared', ...fault };
  expect(await app.api.send('POST', '/tiers', body)).toMatchObject({
    status,
    body: { errors: [{ field }] },
  });
});

test("an estimate of a month counts a task's secrets, as its bill does", async () => {
  await sharedDevice('keyed-1', ['keyed']);
  const estimate = async () =>
    Number((await app.api.post('/tasks/keyed/preview', { stackBytes: 10_240 })).bills[0].before);
  const without = await estimate();
  await app.api.put('/tasks/keyed/secrets/k', { use: 'read', value: 'x'.repeat(1023) });

  // One KiB on one device, at 0.02 a KiB-month.
  expect((await estimate()) - without).toBeCloseTo(0.02);
});

test('spot stays spot, and an unknown tier is not found', async () => {
  const body = { name: 'Other', kind: 'shared' };
  expect((await app.api.send('PUT', '/tiers/spot', body)).status).toBe(409);
  expect((await app.api.send('PUT', '/tiers/none', body)).status).toBe(404);
  expect((await app.api.send('POST', '/tiers/none/preview', body)).status).toBe(404);
});

test('a move to a dearer tier is previewed, then mailed and noted for that tenant alone', async () => {
  const device = await sharedDevice('move-1', ['mover', 'stayer']);
  await priceTiers('mover-co', { standard: '1', priority: '3' });
  const { email } = await addUser(app, 'tenant', 'mover-co');
  await device.send(report(1, HOUR_MS, { mover: HOUR_MS / 10, stayer: HOUR_MS / 5 }));

  const preview = await app.api.post('/tasks/mover/preview', { tier: 'priority' });
  expect(preview.shares).toEqual([
    { task: 'mover', tenant: 'mover-co', before: 0.5, after: 0.8, deviceCount: 1 },
    { task: 'stayer', tenant: 'stayer-co', before: 0.5, after: 0.2, deviceCount: 1 },
  ]);
  expect(preview.bills).toMatchObject([
    { tenant: 'mover-co', before: eurosFor(0.1, 1), after: eurosFor(0.1, 3), notified: true },
  ]);
  expect(await noticesTo(app, 'mover-co')).toEqual(NO_NOTICES);

  await app.api.patch('/tasks/mover', { tier: 'priority' });
  await app.api.patch('/tasks/mover', { tier: 'priority' });
  expect((await device.latest()).tasks[0]).toMatchObject({ task: 'mover', tier: 'priority' });
  const told = expect.stringContaining('mover moved from the standard tier to the priority tier');
  expect(await noticesTo(app, 'mover-co')).toEqual({
    notes: [told],
    mails: [{ recipients: [email], body: told }],
  });
  expect(await noticesTo(app, 'stayer-co')).toEqual(NO_NOTICES);

  await app.api.patch('/tasks/mover', { tier: 'standard' });
  expect((await noticesTo(app, 'mover-co')).mails).toHaveLength(1);
});

test('a neighbour that gains CPU time is told, but not why', async () => {
  await sharedDevice('gain-1', ['hidden', 'gainer']);
  await app.api.patch('/tasks/hidden', { tier: 'spot' });

  const notices = await noticesTo(app, 'gainer-co');
  expect(notices.notes).toEqual([expect.stringContaining('Devices that run gainer are')]);
  expect(JSON.stringify(notices)).not.toMatch(/hidden|spot/);
  expect(await noticesTo(app, 'hidden-co')).toEqual(NO_NOTICES);
});

test('a larger reservation is noted too', async () => {
  await sharedDevice('size-1', ['grower']);
  await app.api.patch('/tasks/grower', { memoryBytes: 32_768 });
  expect((await noticesTo(app, 'grower-co')).notes).toEqual([expect.stringContaining('32768')]);
});

test("a notice is on its own month's draft and invoice, and on no other", async () => {
  await sharedDevice('past-1', ['past']);
  const lastMonth = addMonths(month, -1);
  const move = { task: 'past', change: { tier: 'priority' }, by: 'a test' };
  await app.db
    .transaction()
    .execute((db) => changeTaskWithNotice(db, move, startOfMonth(lastMonth)));
  const note = `${lastMonth}-01: Task past moved from the standard tier to the priority tier.`;

  const draft = await app.api.get(`/tenants/past-co/bill?month=${lastMonth}`);
  expect(draft).toMatchObject({ state: 'draft', notes: expect.arrayContaining([note]) });
  const { id } = await app.api.post('/invoices', { tenant: 'past-co', month: lastMonth });
  expect(JSON.stringify(await app.api.get(`/invoices/${id}`))).toContain(note);
  expect((await noticesTo(app, 'past-co')).notes).toEqual([]);
});

test('an edit reaches the devices with a task in the tier, and a new name reaches none', async () => {
  const silver = { name: 'Silver', kind: 'shared' };
  await app.api.post('/tiers', { id: 'silver', ...silver });
  const inside = await sharedDevice('edit-1', ['heavy', 'plain']);
  const outside = await addListeningDevice(app, 'edit-2', ['plain']);
  await priceTiers('heavy-co', { standard: '1', silver: '1' });
  await app.api.patch('/tasks/heavy', { tier: 'silver' });
  const versions = async () => [(await inside.latest()).version, (await outside.latest()).version];
  const [insideWas, outsideWas] = await versions();

  await app.api.put('/tiers/silver', { ...silver, name: 'Sterling' });
  expect(await versions()).toEqual([insideWas, outsideWas]);

  const edit = { ...silver, weight: 3, sliceMs: 500 };
  expect(await app.api.post('/tiers/silver/preview', edit)).toMatchObject({
    deviceCount: 1,
    bills: [
      { tenant: 'heavy-co', before: eurosFor(0.5, 1), after: eurosFor(0.75, 1), notified: true },
      { tenant: 'plain-co', notified: false },
    ],
  });
  await app.api.put('/tiers/silver', edit);
  expect(await versions()).toEqual([insideWas + 1, outsideWas]);
  expect(inside.heard().tiers).toContainEqual({
    tier: 'silver',
    kind: 'shared',
    weight: 3,
    sliceMs: 500,
  });
  expect((await noticesTo(app, 'heavy-co')).notes).toEqual([expect.stringContaining('silver')]);
  expect(await noticesTo(app, 'plain-co')).toEqual(NO_NOTICES);
});

test('an edit that overfills a device is refused whole', async () => {
  const device = await sharedDevice('full-1', ['first', 'second']);
  for (const task of ['first', 'second']) {
    await app.api.patch(`/tasks/${task}`, { tier: 'deadline' });
  }
  const desired = await device.latest();
  const notices = await noticesTo(app, 'first-co');

  const edit = { name: 'Deadline', kind: 'deadline', budgetMs: 600, periodMs: 1000 };
  expect(await app.api.send('PUT', '/tiers/deadline', edit)).toMatchObject({
    status: 409,
    body: { errors: [{ field: 'budgetMs', message: expect.stringContaining('full-1') }] },
  });
  expect((await app.api.get('/devices/full-1/desired')).desired).toEqual(desired);
  expect(await noticesTo(app, 'first-co')).toEqual(notices);
});

test("a tenant's list has neither the tasks nor the plans of others", async () => {
  await addTasks(app, 'curious', 'private');
  await priceTiers('private-co', { standard: '9' });
  const api = await asTenant(app, 'curious-co');
  const standardOf = async (client) =>
    (await client.get('/tiers')).items.find(({ id }) => id === 'standard');

  expect(JSON.stringify(await standardOf(app.api))).toContain('private-co');
  expect(await standardOf(api)).toMatchObject({
    taskCount: 1,
    prices: [{ plan: { id: 'default' } }],
  });
});
