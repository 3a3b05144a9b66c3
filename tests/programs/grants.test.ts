import { randomUUID } from 'node:crypto';
import { declareNeeds } from '@sublet/infra/firmware/declare-needs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { addListeningDevice } from '../control/fixture.ts';
import { addTasks } from '../metering/fixture.ts';
import { startApp } from '../support/app.ts';
import { asTenant } from '../support/people.ts';
import { programSaying } from './modules.ts';

let app;
/** Clients of the tenants `ann-co` and `bob-co`. */
let ann;
let bob;

beforeAll(async () => {
  app = await startApp();
  await addTasks(app, 'ann', 'bob');
  [ann, bob] = await Promise.all([asTenant(app, 'ann-co'), asTenant(app, 'bob-co')]);
});
afterAll(() => app.stop());

const addTask = (id, tenant) => app.api.post('/tasks', { id, tenant, tier: 'standard' });
const list = async (api, query) => (await api.get(`/grants?${query}`)).items;
const grantOf = async (task, need) =>
  (await list(app.api, `task=${task}`)).find((grant) => grant.need === need);
const statusOf = async (api, { id }, verb) =>
  (await api.send('POST', `/grants/${id}/${verb}`)).status;
const decide = (api, { id }, verb, reason?) => api.post(`/grants/${id}/${verb}`, { reason });
const approve = async (task, need) => decide(app.api, await grantOf(task, need), 'approve');

function upload(task, needs, query = '') {
  const module = declareNeeds(programSaying(randomUUID()), `// sublet:needs ${needs}`);
  return app.api.post(`/tasks/${task}/programs?${query}`, module);
}

async function run(task, needs, query = '') {
  const { id } = await upload(task, needs, query);
  return app.api.post(`/programs/${id}/approve`);
}

/** Gives a way to read the grants that a device with this task has heard. */
async function host(task) {
  const device = await addListeningDevice(app, `${task}-0`, [task]);
  return { ...device, grants: async () => (await device.latest()).tasks[0].grants };
}

test('only what is approved, and declared by a current program, reaches a device', async () => {
  await addTask('air', 'ann-co');
  const device = await host('air');
  const first = await run('air', 'service:mac sensor:heat call:pin');
  expect(first.needs).toEqual(['call:pin', 'sensor:heat', 'service:mac']);
  expect(await device.grants()).toBeUndefined();

  await approve('air', 'service:mac');
  const heat = await approve('air', 'sensor:heat');
  await decide(app.api, await grantOf('air', 'call:pin'), 'refuse', 'Not that pin');
  expect(await device.grants()).toEqual(['sensor:heat', 'service:mac']);
  expect(await list(ann, 'task=air&state=refused')).toMatchObject([{ reason: 'Not that pin' }]);
  expect(await list(bob, 'task=air')).toEqual([]);

  const { version } = await device.latest();
  const second = await upload('air', 'service:mac service:sign call:pin');
  await approve('air', 'service:sign');
  expect((await device.latest()).version).toBe(version);
  expect(await list(app.api, `program=${second.id}&state=refused`)).toHaveLength(1);

  await app.api.post(`/programs/${second.id}/approve`);
  expect(await device.grants()).toEqual(['service:mac', 'service:sign']);
  const child = await run('air', 'sensor:heat', 'child=reader');
  expect(await device.grants()).toContain('sensor:heat');
  await app.api.post(`/programs/${child.id}/revoke`, { reason: 'Unused' });
  expect(await device.grants()).not.toContain('sensor:heat');

  await app.api.post(`/programs/${first.id}/restore`);
  await decide(app.api, heat, 'revoke', 'Reads too often');
  expect(await device.grants()).toEqual(['service:mac']);
  const { items } = await app.api.get('/audit?subjectId=air');
  expect(items[0]).toMatchObject({ action: 'grant.revoke', details: { need: 'sensor:heat' } });
});

test("another tenant's task is a peer only while both an operator and that tenant agree", async () => {
  const [asker, asked] = [await host('ann'), await host('bob')];
  const both = async () => [await asker.grants(), await asked.grants()];
  const declaring = await run('ann', 'peer:bob');
  const grant = await grantOf('ann', 'peer:bob');
  expect(await list(bob, 'peer=bob')).toEqual([]);
  expect(await statusOf(bob, grant, 'agree')).toBe(404);

  await decide(app.api, grant, 'approve');
  expect(await statusOf(ann, grant, 'agree')).toBe(403);
  expect(await both()).toEqual([undefined, undefined]);
  await decide(bob, grant, 'agree');
  expect(await both()).toEqual([['peer:bob'], ['peer:ann']]);

  await run('ann', '');
  expect(await both()).toEqual([undefined, undefined]);
  await app.api.post(`/programs/${declaring.id}/restore`);
  await run('bob', 'peer:ann');
  await decide(ann, await approve('bob', 'peer:ann'), 'agree');
  expect(await both()).toEqual([['peer:bob'], ['peer:ann']]);

  await decide(bob, grant, 'withdraw');
  expect(await both()).toEqual([undefined, undefined]);
  expect(await statusOf(bob, grant, 'agree')).toBe(409);

  await decide(app.api, grant, 'approve');
  const mails = await app.db
    .selectFrom('mail_outbox')
    .selectAll()
    .where('about', '=', grant.id)
    .execute();
  expect(mails.filter(({ subject }) => subject.includes('asks'))).toHaveLength(1);
  await decide(bob, grant, 'decline');
});

test('a tenant that withdraws is not joined again through its own open request', async () => {
  await addTask('left', 'ann-co');
  await addTask('right', 'bob-co');
  await run('left', 'peer:right');
  await run('right', 'peer:left');
  const joined = await decide(bob, await approve('left', 'peer:right'), 'agree');
  const open = await approve('right', 'peer:left');

  await decide(bob, joined, 'withdraw');
  expect(await statusOf(ann, open, 'agree')).toBe(409);
});

test('until it agrees, a task that exists looks just like one that does not', async () => {
  await addTask('curious', 'ann-co');
  await addTask('real', 'bob-co');
  await run('curious', 'peer:real peer:unreal');
  const [real, unreal] = [
    await grantOf('curious', 'peer:real'),
    await grantOf('curious', 'peer:unreal'),
  ];
  const device = await host('curious');
  const { version } = await device.latest();

  async function viewOf(grant) {
    const view = [];
    const peer = grant.need.slice('peer:'.length);
    for (const filter of [
      '',
      'state=requested',
      'state=decided',
      'state=declined',
      `peer=${peer}`,
    ]) {
      const items = await list(ann, `task=curious&${filter}`);
      view.push(items.filter(({ id }) => id === grant.id).map(({ id, need, ...rest }) => rest));
    }
    for (const verb of ['agree', 'decline', 'withdraw']) {
      view.push(await statusOf(ann, grant, verb));
    }
    return view;
  }
  const expectAlike = async () => expect(await viewOf(real)).toEqual(await viewOf(unreal));

  expect(await statusOf(app.api, unreal, 'approve')).toBe(409);
  await decide(app.api, real, 'approve');
  await expectAlike();
  await decide(bob, real, 'decline');
  await expectAlike();
  for (const grant of [real, unreal]) await decide(app.api, grant, 'refuse', 'No');
  await decide(app.api, real, 'approve');
  await expectAlike();
  expect((await device.latest()).version).toBe(version);

  await decide(bob, real, 'agree');
  expect(await list(ann, 'task=curious&state=approved')).toMatchObject([{ inForce: true }]);
});

test('a tenant can have five requests waiting on another', async () => {
  await addTasks(app, 'eager');
  const peers = ['p1', 'p2', 'p3', 'p4', 'p5', 'p6'];
  for (const peer of peers) await addTask(peer, 'bob-co');
  await run('eager', peers.map((peer) => `peer:${peer}`).join(' '));
  for (const peer of peers.slice(0, 5)) await approve('eager', `peer:${peer}`);
  await expect(approve('eager', 'peer:p6')).rejects.toThrow('yet to answer 5 requests');

  await decide(bob, await grantOf('eager', 'peer:p1'), 'decline');
  await approve('eager', 'peer:p6');
  await upload('eager', 'peer:p1');
  expect(await grantOf('eager', 'peer:p1')).toMatchObject({ state: 'declined' });
});

test('a task holds sixteen grants, counting those that others asked for', async () => {
  for (const task of ['full', 'friend', 'late']) await addTask(task, 'ann-co');
  const sensors = Array.from({ length: 16 }, (_, index) => `sensor:s${index}`);
  await run('full', sensors.join(' '));
  await run('friend', 'peer:full peer:friend');
  await run('late', 'peer:full');
  expect(await approve('friend', 'peer:full')).toMatchObject({ inForce: true });
  await expect(approve('friend', 'peer:friend')).rejects.toThrow('its own peer');

  const waiting = await list(app.api, 'task=full');
  const statuses = await Promise.all(waiting.map((grant) => statusOf(app.api, grant, 'approve')));
  expect(statuses.filter((status) => status !== 200)).toEqual([409]);
  await expect(approve('late', 'peer:full')).rejects.toThrow('has 16 grants');
  expect(await (await host('full')).grants()).toHaveLength(16);
});

test('an archived task asks for nothing, and no later task can take its id or its grants', async () => {
  await addTask('gone', 'ann-co');
  await run('gone', 'service:mac service:sign');
  const waiting = await grantOf('gone', 'service:sign');
  await approve('gone', 'service:mac');
  await app.api.post('/tasks/gone/archive');

  expect(await list(app.api, 'task=gone&state=requested')).toEqual([]);
  expect(await statusOf(app.api, waiting, 'approve')).toBe(409);
  await expect(addTask('gone', 'bob-co')).rejects.toThrow('in use or archived');
});
