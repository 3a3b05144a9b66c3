import { startApi } from '@sublet/api/api';
import { enforceBudgets } from '@sublet/api/control/budgets/enforce';
import { endOfMonth, monthOf } from '@sublet/schemas/months';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { addTasks, countedTicks } from '../metering/fixture.ts';
import { startApp } from '../support/app.ts';
import { createClient } from '../support/client.ts';
import { addListeningDevice } from './fixture.ts';

let app;
let device;
beforeEach(async () => {
  app = await startApp({ SUBLET_LOG_LEVEL: 'silent' });
  await addTasks(app, 'air', 'noise');
  device = await addListeningDevice(app, 'one', ['air', 'noise']);
});
afterEach(() => app.stop());

const stateOf = () => app.api.get('/devices/one/desired');
const entry = (tier, ticks) => ({ task: 'air', tier, ticks });

test('a task that would make the device refuse its whole state is left out, so bans arrive', async () => {
  // Stands in for dozens of tasks with many grants and children.
  const program_ids = Array(2048).fill('0123456789abcdef');
  await app.db.insertInto('task_programs').values({ task_id: 'noise', program_ids }).execute();
  await app.api.post('/bans', { task: 'air', reason: 'It overheats' });

  expect((await device.latest()).tasks).toMatchObject([{ task: 'air', banned: true }]);
});

test('a device is given its whole state, which reads pending until it confirms', async () => {
  const heard = await device.latest();
  expect(heard).toMatchObject({
    tasks: [
      { task: 'air', tier: 'standard', banned: false },
      { task: 'noise', tier: 'standard', banned: false },
    ],
    tiers: [{ tier: 'standard', kind: 'shared', weight: 1, sliceMs: 2000 }],
    scheduler: { policy: 'cooperative' },
  });
  await expect
    .poll(stateOf)
    .toEqual({ desired: heard, state: 'pending', reportedVersion: null, published: true });
  await device.confirm();
  expect((await stateOf()).state).toBe('applied');

  await app.api.patch('/tasks/air', { tier: 'priority' });
  const { items } = await app.api.get('/tasks');
  expect(items.map(({ pendingCount }) => pendingCount)).toEqual([1, 0]);
  expect((await app.api.get('/devices?pending=true')).items).toHaveLength(1);
  await device.confirm();
  expect((await app.api.get('/devices?pending=true')).items).toEqual([]);
});

test('a tier change is billed at the old price until the device applies it', async () => {
  const hours = (count) => ({
    elapsedMs: count * 3_600_000,
    time: Date.parse('2026-06-01T00:00:00Z') + count * 3_600_000,
  });
  await device.confirm({ ...hours(100), tasks: [entry('standard', 100_000_000)] });
  const oldVersion = device.heard().version;
  await app.api.patch('/tasks/air', { tier: 'priority' });
  await device.send({
    ...hours(200),
    desiredVersion: oldVersion,
    tasks: [entry('standard', 250_000_000)],
  });
  await device.confirm({
    ...hours(300),
    tasks: [entry('standard', 250_000_000), entry('priority', 50_000_000)],
  });

  const { lines } = await app.api.get('/tenants/air-co/bill?month=2026-06');
  expect(lines.filter(({ tier }) => tier)).toMatchObject([
    { tier: 'priority', amount: '0.50' },
    { tier: 'standard', amount: '1.00' },
  ]);
});

test('a change committed by an API that never got to publish it is published by the next', async () => {
  const before = await device.latest();
  await app.stopApi();
  const doomed = await startApi({ ...app.config, roles: ['http'] });
  await createClient(() => doomed.url, app.token).post('/bans', { task: 'air', reason: 'A test' });
  await doomed.stop();
  expect(device.heard()).toEqual(before);

  await app.startApi();
  expect(await device.banned()).toEqual(['air']);
});

test.each([
  ['all of its retained messages', false],
  ['those since its last save', true],
])('a broker that lost %s gets them again', async (_what, savesFirst) => {
  if (savesFirst) {
    await device.latest();
    await app.broker.stop();
    await app.broker.start();
  }
  await app.api.post('/bans', { task: 'air', reason: 'A test' });
  await expect.poll(async () => (await stateOf()).published).toBe(true);
  await app.broker.kill();
  await app.broker.start();

  await device.listen();
  expect(await device.banned()).toEqual(['air']);
});

test('a device that is ahead of a restored database is given a higher version', async () => {
  const ban = await app.api.post('/bans', { task: 'air', reason: 'A test' });
  const ahead = (await device.latest()).version + 5000;
  await device.send({ desiredVersion: ahead });
  await expect.poll(() => device.heard()?.version).toBe(ahead + 1);
  expect((await app.api.get(`/bans/${ban.id}`)).state).toBe('pending');
  await device.confirm();
  expect((await app.api.get(`/bans/${ban.id}`)).state).toBe('applied');
});

test('a change after a restore does not reuse a version from before it', async () => {
  // As a backup from a day ago left it. The device has seen one more change since.
  const backedUp = (await device.latest()).version - 86_400;
  await app.db.updateTable('devices').set({ desired_version: backedUp }).execute();
  const ban = await app.api.post('/bans', { task: 'air', reason: 'A test' });
  await device.send({ desiredVersion: backedUp + 1 });
  expect((await app.api.get(`/bans/${ban.id}`)).state).toBe('pending');
});

test('moving a device into a round-robin fleet is noted on the bills of its tenants', async () => {
  await app.api.post('/fleets', { id: 'turns', name: 'Turns', chip: 'esp32s3' });
  await app.db
    .updateTable('fleets')
    .set({ policy: 'round_robin' })
    .where('id', '=', 'turns')
    .execute();
  await app.api.patch('/devices/one', { fleet: 'turns' });
  expect((await device.latest()).scheduler.policy).toBe('round_robin');

  const bill = () => app.api.get(`/tenants/air-co/bill?month=${monthOf(new Date())}`);
  await expect.poll(async () => (await bill()).notes.join()).toContain('moved to round robin');
});

describe('a spent budget', () => {
  const setBudget = (monthlyBudget, action) =>
    app.api.put('/tenants/air-co/billing/budget', { monthlyBudget, action });
  const air = () => device.heard()?.tasks.find(({ task }) => task === 'air');

  beforeEach(async () => {
    const { versions } = await app.api.get('/plans/default');
    const { terms } = versions[0];
    const ticks = { ...terms.ticks, standard: { model: 'unit', unitPrice: '1' } };
    await app.api.put('/plans/default/versions/2026-01', { terms: { ...terms, ticks } });
    await device.confirm({ elapsedMs: 100, tasks: [entry('standard', 50)] });
  });

  test('stops the tenant alone, until the budget rises', async () => {
    await setBudget('50', 'stop');
    await expect.poll(air).toMatchObject({ banned: true, banCause: 'budget' });
    expect(await device.banned()).toEqual(['air']);
    const [ban] = (await app.api.get('/bans')).items;
    expect((await app.api.send('POST', `/bans/${ban.id}/lift`)).status).toBe(409);

    await setBudget('50.01');
    await expect.poll(air).toMatchObject({ banned: false });
    expect((await app.api.get('/bans')).items).toMatchObject([{ state: 'lifted' }]);
  });

  test('drops it to spot, whose ticks are then counted, until the month turns', async () => {
    await setBudget('10', 'spot');
    await expect.poll(air).toMatchObject({ tier: 'spot', banned: false });
    await device.confirm({ tasks: [entry('standard', 50), entry('spot', 700)] });
    expect(await countedTicks(app, 'tier=spot')).toBe(700);
    expect((await app.api.get('/tenants/air-co/billing')).budgetActingSince).not.toBeNull();

    await app.stopApi();
    const nextMonth = endOfMonth(monthOf(new Date()));
    await Promise.all([enforceBudgets(app.db, nextMonth), enforceBudgets(app.db, nextMonth)]);
    const tiers = await app.db.selectFrom('running_tiers').select('tier_id').distinct().execute();
    expect(tiers).toEqual([{ tier_id: 'standard' }]);
    expect(await app.db.selectFrom('desired_outbox').select('device_id').execute()).toHaveLength(1);
  });
});
