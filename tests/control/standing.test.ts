import { afterAll, beforeAll, expect, test } from 'vitest';
import { addTask, enrol, idsIn, refusal, uniqueId } from '../fleet/helpers.ts';
import { startApp } from '../support/app.ts';
import { addFleet, addSizedTask, hostsOf } from './placing.ts';

let app;
beforeAll(async () => {
  app = await startApp();
});
afterAll(() => app.stop());

const stand = (body) => app.api.post('/standing-placements', body);
const read = ({ id }) => app.api.get(`/standing-placements/${id}`);
const gapsOf = async ({ id }) => (await app.api.get(`/standing-placements/${id}/gaps`)).items;
const end = ({ id }, endPlacements) =>
  app.api.post(`/standing-placements/${id}/end`, { endPlacements });
const edit = (device, change) => app.api.patch(`/devices/${device}`, change);
const byHand = (action, task, ids) =>
  app.api.post('/placements/bulk', { action, task, devices: { ids } });
const expectHosts = (task, devices) =>
  expect.poll(() => hostsOf(app, task)).toEqual(devices.toSorted());

test('making one is all or nothing, and names its faults', async () => {
  const { fleet, devices } = await addFleet(app, 2, { taskSlots: 1 });
  const [{ task }, other] = [await addTask(app), await addTask(app)];
  const attempt = (body) => app.api.send('POST', '/standing-placements', { task, ...body });
  await byHand('place', other.task, [devices[1]]);

  expect((await attempt({ fleet })).body.detail).toContain('has 0 of 1 task slots free');
  expect(await hostsOf(app, task)).toEqual([]);
  expect(idsIn(await app.api.get(`/standing-placements?task=${task}`))).toEqual([]);

  await byHand('remove', other.task, devices);
  expect((await attempt({ fleet })).body).toMatchObject({ placed: 2, waiting: 0, tag: null });
  expect(await attempt({ fleet })).toMatchObject(refusal(409, 'fleet'));
  expect(await attempt({ fleet: 'none' })).toMatchObject(refusal(422, 'fleet'));
  expect(await attempt({ fleet, tag: 'both' })).toMatchObject(refusal(422, 'fleet'));
});

test('it covers devices that are enrolled, imported, moved, tagged or restored later', async () => {
  const { fleet } = await addFleet(app, 0);
  const [moved, tagged, bulkTagged] = (await addFleet(app, 3)).devices;
  const [{ task }, tag, imported] = [await addTask(app), uniqueId('tag'), uniqueId('imported')];
  await stand({ task, fleet });
  await stand({ task, tag });
  expect((await app.api.send('DELETE', `/fleets/${fleet}`)).status).toBe(409);

  const { id: enrolled } = await enrol(app, { fleet });
  await app.api.post('/devices/import', `id,fleet\n${imported},${fleet}\n`);
  await edit(moved, { fleet });
  await edit(tagged, { tags: [tag] });
  const devices = { ids: [bulkTagged] };
  await app.api.post('/devices/bulk', { action: 'addTags', tags: [tag], devices });
  const all = [enrolled, imported, moved, tagged, bulkTagged];
  await expectHosts(task, all);

  await app.api.post(`/devices/${moved}/archive`);
  expect(await hostsOf(app, task)).not.toContain(moved);
  await app.api.post(`/devices/${moved}/restore`);
  await expectHosts(task, all);
});

test('a device without room still joins, shows why, and is covered once it has room', async () => {
  const { fleet } = await addFleet(app, 0, { memoryBytes: 100 });
  const task = await addSizedTask(app, { memoryBytes: 101 });
  const standing = await stand({ task, fleet });
  const { id: device } = await enrol(app, { fleet });

  const reason = expect.stringContaining('has 100 of 100 bytes of memory free');
  await expect.poll(() => gapsOf(standing)).toEqual([{ device, state: 'refused', reason }]);
  expect(await read(standing)).toMatchObject({ placed: 0, refused: 1 });

  await app.api.patch(`/fleets/${fleet}/capacity`, { memoryBytes: 101 });
  await expectHosts(task, [device]);
  expect(await gapsOf(standing)).toEqual([]);
});

test('a device that leaves loses only what no other rule covers and no hand placed', async () => {
  const { fleet, devices } = await addFleet(app, 3);
  const [plain, tagged, handPlaced] = devices;
  const [{ task }, tag] = [await addTask(app), uniqueId('tag')];
  await byHand('place', task, [handPlaced]);
  await stand({ task, fleet });
  await edit(tagged, { tags: [tag] });
  await stand({ task, tag });

  await app.api.post('/devices/bulk', {
    action: 'move',
    fleet: 'default',
    devices: { ids: devices },
  });
  expect(await hostsOf(app, task)).toEqual([tagged, handPlaced]);
  await edit(tagged, { tags: [] });
  expect(await hostsOf(app, task)).toEqual([handPlaced]);

  // What it leaves behind does not count against the fleet that it moves to.
  await edit(plain, { fleet });
  await expectHosts(task, [plain, handPlaced]);
  await app.api.patch(`/tasks/${task}`, { memoryBytes: 10 });
  await edit(plain, { fleet: (await addFleet(app, 0, { memoryBytes: 0 })).fleet });
  expect(await hostsOf(app, task)).toEqual([handPlaced]);
});

test('a placement removed by hand comes back only when its device joins again', async () => {
  const { fleet, devices } = await addFleet(app, 1);
  const [device] = devices;
  const { task } = await addTask(app);
  const standing = await stand({ task, fleet });
  await byHand('remove', task, devices);
  await edit(device, { name: 'Renamed', tags: ['other'] });

  // The newcomer's placement shows that the rule has been looked at since.
  const { id: newcomer } = await enrol(app, { fleet });
  await expectHosts(task, [newcomer]);
  expect(await gapsOf(standing)).toEqual([{ device, state: 'removed', reason: null }]);

  await edit(device, { fleet: 'default' });
  await edit(device, { fleet });
  await expectHosts(task, [device, newcomer]);
});

test('ending one ends its placements, or hands them over for good', async () => {
  const { fleet, devices } = await addFleet(app, 2);
  const [{ task }, tag] = [await addTask(app), uniqueId('tag')];
  await edit(devices[1], { tags: [tag] });
  const [onFleet, onTag] = [await stand({ task, fleet }), await stand({ task, tag })];

  expect((await end(onFleet, true)).endedAt).not.toBeNull();
  expect(await hostsOf(app, task)).toEqual([devices[1]]);

  await end(onTag, false);
  await end(onTag, true);
  await edit(devices[1], { tags: [] });
  expect(await hostsOf(app, task)).toEqual([devices[1]]);
});

test.each(['task', 'tenant'])('archiving its %s ends it', async (kind) => {
  const { fleet } = await addFleet(app, 1);
  const owner = await addTask(app);
  const standing = await stand({ task: owner.task, fleet });
  await app.api.post(`/${kind}s/${owner[kind]}/archive`);
  await app.api.post(`/${kind}s/${owner[kind]}/restore`);

  await enrol(app, { fleet });
  expect(await read(standing)).toMatchObject({
    endedAt: expect.any(String),
    placed: 0,
    waiting: 0,
  });
  expect(await hostsOf(app, owner.task)).toEqual([]);
});

test('joins, rules and task changes at once neither deadlock nor miss a device', async () => {
  const { fleet } = await addFleet(app, 0);
  const { devices } = await addFleet(app, 6);
  const tasks = await Promise.all([1, 2, 3].map(async () => (await addTask(app)).task));
  const newcomers = devices.map((device) => `${device}-new`);
  const doomed = await addTask(app);
  const doomedRule = await stand({ task: doomed.task, fleet });

  await Promise.all([
    ...devices.flatMap((device, index) => [
      edit(device, { fleet }),
      enrol(app, { id: newcomers[index], fleet }),
      index < 3 ? stand({ task: tasks[index], fleet }) : end(doomedRule, true),
      app.api.patch(`/tasks/${tasks[index % 3]}`, { stackBytes: index + 1 }),
      app.api.patch(`/fleets/${fleet}/capacity`, { taskSlots: 60 - index }),
    ]),
    app.api.post(`/tenants/${doomed.tenant}/archive`),
  ]);
  for (const task of tasks) await expectHosts(task, [...devices, ...newcomers]);
  expect(await hostsOf(app, doomed.task)).toEqual([]);
});

test('a device that joins while no process places tasks is covered after a restart', async () => {
  const httpOnly = await startApp({ SUBLET_ROLES: 'http' });
  try {
    const { task } = await addTask(httpOnly);
    const { id } = await httpOnly.api.post('/standing-placements', { task, fleet: 'default' });
    const { id: device } = await enrol(httpOnly);
    expect(await httpOnly.api.get(`/standing-placements/${id}`)).toMatchObject({ waiting: 1 });

    await httpOnly.stopApi();
    httpOnly.config.roles.push('jobs');
    await httpOnly.startApi();
    await expect.poll(() => hostsOf(httpOnly, task)).toEqual([device]);
  } finally {
    await httpOnly.stop();
  }
});
