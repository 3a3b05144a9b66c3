import { afterEach, beforeEach, expect, test } from 'vitest';
import { addTasks } from '../metering/fixture.ts';
import { startApp } from '../support/app.ts';
import { addListeningDevice } from './fixture.ts';

let app;
let one;
let two;
beforeEach(async () => {
  app = await startApp();
  await addTasks(app, 'air', 'noise');
  one = await addListeningDevice(app, 'one', ['air', 'noise']);
  two = await addListeningDevice(app, 'two', ['air', 'noise']);
});
afterEach(() => app.stop());

const ban = (scope) => app.api.post('/bans', { reason: 'A test', ...scope });
const read = ({ id }) => app.api.get(`/bans/${id}`);
const lift = ({ id }) => app.api.post(`/bans/${id}/lift`);

test('a ban is pending until every device has confirmed it, and so is its lifting', async () => {
  await one.confirm();
  const everywhere = await ban({ task: 'noise' });
  expect(everywhere).toMatchObject({ state: 'pending', devices: 2, pendingDevices: 2 });
  expect(await one.banned()).toEqual(['noise']);

  await one.confirm();
  expect(await read(everywhere)).toMatchObject({ state: 'pending', pendingDevices: 1 });
  const waiting = await app.api.get(`/bans/${everywhere.id}/devices?pending=true`);
  expect(waiting.items).toMatchObject([{ device: 'two' }]);
  await two.confirm();
  expect((await read(everywhere)).state).toBe('applied');

  await app.api.patch('/tasks/air', { tier: 'priority' });
  expect((await read(everywhere)).state).toBe('applied');

  expect(await lift(everywhere)).toMatchObject({ state: 'lifted', pendingDevices: 2 });
  expect(await one.banned()).toEqual([]);
  await one.confirm();
  expect(await lift(everywhere)).toMatchObject({ state: 'lifted', pendingDevices: 1 });
});

test('a ban issued while a device sleeps is pending until it wakes and confirms', async () => {
  await one.confirm({ sleeping: true, nextReportMs: 60_000 });
  const oldVersion = one.heard().version;
  const issued = await ban({ task: 'air', device: 'one' });
  await one.send({ desiredVersion: oldVersion, sleeping: true });
  expect((await read(issued)).state).toBe('pending');

  await one.listen();
  expect(await one.banned()).toEqual(['air']);
  await one.confirm();
  expect(await read(issued)).toMatchObject({ state: 'applied', device: 'one' });
  expect(await two.banned()).toEqual([]);
});

test('a ban stays pending on a device that has not heard of a removal either', async () => {
  await Promise.all([one.confirm(), two.confirm()]);
  const remove = (id) =>
    app.api.post('/placements/bulk', { action: 'remove', task: 'air', devices: { ids: [id] } });
  await remove('one');
  const issued = await ban({ task: 'air', device: null });
  await remove('two');
  expect(await read(issued)).toMatchObject({ state: 'pending', pendingDevices: 2 });
  await Promise.all([one.confirm(), two.confirm()]);
  expect(await read(issued)).toMatchObject({ state: 'applied', devices: 0 });
});

test('lifting one of two overlapping bans leaves the other in force', async () => {
  const wide = await ban({ tenant: 'air-co' });
  const narrow = await ban({ task: 'air', device: 'one' });
  await lift(wide);
  expect([await one.banned(), await two.banned()]).toEqual([['air'], []]);
  await lift(narrow);
  expect(await one.banned()).toEqual([]);
  expect((await app.api.get('/bans?inForce=false&device=two')).items).toMatchObject([
    { id: wide.id },
  ]);
});

test("a tenant's ban covers tasks and devices that come later; one on a selection does not", async () => {
  const wide = await ban({ tenant: 'air-co' });
  const scope = { task: 'noise', devices: { filter: {} } };
  expect(await app.api.post('/bans/preview', scope)).toEqual({ devices: 2, tasks: 1 });
  await ban(scope);
  await Promise.all([one.confirm(), two.confirm()]);

  await app.api.post('/tasks', { id: 'air-2', tenant: 'air-co', tier: 'spot' });
  const three = await addListeningDevice(app, 'three', ['air-2', 'noise']);
  expect(await three.banned()).toEqual(['air-2']);
  expect(await read(wide)).toMatchObject({ state: 'pending', devices: 3, pendingDevices: 1 });
});

test('devices placed while a ban is being issued all get it', async () => {
  const ids = Array.from({ length: 12 }, (_, n) => `late-${n}`);
  const devices = await Promise.all(ids.map((id) => addListeningDevice(app, id, [])));
  const place = (device) => app.api.post('/placements', { task: 'air', device });
  await Promise.all([
    ...ids.slice(0, 6).map(place),
    ban({ task: 'air' }),
    ...ids.slice(6).map(place),
  ]);
  for (const device of devices) expect(await device.banned()).toEqual(['air']);
});

test('a ban tells its end, and is lifted then', async () => {
  const expiresAt = new Date(Date.now() + 3000);
  const brief = await ban({ task: 'air', expiresAt });
  await expect.poll(async () => (await read(brief)).liftedBy).toBe('expiry');
  expect(await one.banned()).toEqual([]);

  await ban({ task: 'air', expiresAt: '2099-01-01T00:00:00Z' });
  expect((await one.latest()).tasks[0].bannedUntil).toBe(Date.parse('2099-01-01T00:00:00Z'));
});

test('automatic bans are listed and cleared, and crashes are grouped by task', async () => {
  const banned = [{ task: 'noise', cause: 'crash', remainingMs: 60_000 }];
  const crash = (id) => ({ id, kind: 'crash', task: 'noise', message: 'stack overflow' });
  await one.confirm({ banned, events: [crash(1), crash(2)] });
  await two.confirm({ banned: [...banned, { task: 'air', cause: 'operator' }] });
  expect((await app.api.get('/crashes')).items).toMatchObject([
    { task: 'noise', crashes: 3, devices: 2 },
  ]);

  await app.api.post('/automatic-bans/clear', { task: 'noise', device: 'one' });
  const { version, tasks } = await one.latest();
  expect(tasks[1]).toMatchObject({ task: 'noise', banClearedIn: version });
  expect((await app.api.get('/automatic-bans')).items).toMatchObject([
    { device: 'one', task: 'noise', clearing: true },
    { device: 'two', task: 'noise', clearing: false },
  ]);
  expect((await app.api.send('POST', '/automatic-bans/clear', { task: 'air' })).status).toBe(409);
});

test("a tenant sees its own bans and their causes, and nothing of another's", async () => {
  const own = await ban({ task: 'air' });
  const other = await ban({ task: 'noise' });
  await one.confirm({ banned: [{ task: 'noise', cause: 'crash' }] });
  const { token } = await app.api.post('/tokens', { name: 't', role: 'tenant', tenant: 'air-co' });
  const tenant = app.as(token);

  expect((await tenant.get('/bans?device=one')).items).toMatchObject([
    { id: own.id, cause: 'operator', reason: 'A test', createdBy: null },
  ]);
  for (const path of ['/automatic-bans', '/crashes', '/bans?task=noise']) {
    expect((await tenant.get(path)).items).toEqual([]);
  }
  for (const path of [`/bans/${other.id}`, `/bans/${other.id}/devices`]) {
    expect((await tenant.send('GET', path)).status).toBe(404);
  }
});

test('a bad ban is refused by field, and changes nothing', async () => {
  const before = await one.latest();
  for (const [field, body] of [
    ['task', {}],
    ['task', { task: 'ghost' }],
    ['tenant', { task: 'air', tenant: 'noise-co' }],
    ['device', { task: 'air', device: 'ghost' }],
    ['devices', { task: 'air', devices: { filter: { tag: 'none' } } }],
    ['reason', { task: 'air', reason: ' ' }],
    ['expiresAt', { task: 'air', expiresAt: '2020-01-01T00:00:00Z' }],
  ]) {
    const answer = await app.api.send('POST', '/bans', { reason: 'A test', ...body });
    expect([answer.status, answer.body.errors[0].field]).toEqual([422, field]);
  }
  expect(await one.latest()).toEqual(before);
});
