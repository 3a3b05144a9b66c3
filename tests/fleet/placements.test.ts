import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type App, startApp } from '../support/app.ts';
import { asTenant } from '../support/people.ts';
import {
  addTask,
  addTenant,
  enrol,
  idsIn,
  readDevice,
  refusal,
  statusesOf,
  uniqueId,
} from './helpers.ts';

let app: App;
beforeAll(async () => {
  app = await startApp();
});
afterAll(() => app.stop());

const place = (body) => app.api.send('POST', '/placements', body);
const inMinutes = (minutes) => new Date(Date.now() + minutes * 60_000).toISOString();

async function taskAndDevice() {
  return { ...(await addTask(app)), device: (await enrol(app)).id };
}

describe('a placement', () => {
  test('records the versions that announce its start and its end', async () => {
    const { task, device } = await taskAndDevice();
    const { body } = await place({ task, device, since: '2020-01-01T01:00:00+01:00' });
    expect(body).toMatchObject({ since: '2020-01-01T00:00:00.000Z', until: null });
    const added = (await readDevice(app, device)).desiredVersion;

    const ended = await app.api.post(`/placements/${body.id}/end`);
    expect(await app.api.post(`/placements/${body.id}/end`)).toEqual(ended);
    const row = await app.db
      .selectFrom('placements')
      .selectAll()
      .where('id', '=', body.id)
      .execute();
    const removed = (await readDevice(app, device)).desiredVersion;
    expect(row).toMatchObject([{ added_in_version: added, removed_in_version: removed }]);
    expect(removed).toBeGreaterThan(added);
    expect(idsIn(await app.api.get(`/placements?device=${device}`))).toEqual([]);
    expect(idsIn(await app.api.get(`/placements?device=${device}&state=all`))).toEqual([body.id]);

    const audited = await app.db
      .selectFrom('audit_log')
      .select('action')
      .where('subject_type', '=', 'device')
      .where('subject_id', '=', device)
      .execute();
    expect(audited.map(({ action }) => action)).toEqual(
      expect.arrayContaining(['placement.create', 'placement.end']),
    );
  });

  test('names the field at fault', async () => {
    const good = await taskAndDevice();
    expect(await place({ ...good, task: 'none' })).toMatchObject(refusal(422, 'task'));
    expect(await place({ ...good, device: 'none' })).toMatchObject(refusal(422, 'device'));
    expect(await place({ ...good, since: inMinutes(6) })).toMatchObject(refusal(422, 'since'));
    expect(await place({ ...good, since: '1999-12-31T23:59:59Z' })).toMatchObject(
      refusal(422, 'since'),
    );
  });

  test('never overlaps an earlier one', async () => {
    const pair = await taskAndDevice();
    const { body } = await place({ ...pair, since: inMinutes(-60) });
    expect(await place(pair)).toMatchObject(refusal(409, 'task'));

    const { until } = await app.api.post(`/placements/${body.id}/end`);
    expect(await place({ ...pair, since: inMinutes(-30) })).toMatchObject(refusal(409, 'since'));
    expect((await place({ ...pair, since: until })).status).toBe(201);
  });

  test('that ends before it begins covers no time', async () => {
    const pair = await taskAndDevice();
    const { body } = await place({ ...pair, since: inMinutes(4) });
    expect(await app.api.post(`/placements/${body.id}/end`)).toMatchObject({ until: body.since });
    expect(Date.parse((await place(pair)).body.since)).toBeLessThanOrEqual(Date.now());
  });

  test.each([
    ['tenant', 'task'],
    ['task', 'task'],
    ['device', 'device'],
  ])('ends at the instant that its %s is archived', async (kind, field) => {
    const pair = await taskAndDevice();
    await place(pair);
    const { archivedAt } = await app.api.post(`/${kind}s/${pair[kind]}/archive`);
    const { items } = await app.api.get(`/placements?task=${pair.task}&state=all`);
    expect(items).toMatchObject([{ until: archivedAt }]);
    expect(await place(pair)).toMatchObject(refusal(409, field));

    await app.api.post(`/${kind}s/${pair[kind]}/restore`);
    expect((await place(pair)).status).toBe(201);
  });
});

test('a selection is placed on and removed from, all or nothing', async () => {
  const { task } = await addTask(app);
  const tag = uniqueId('tag');
  const [first, second] = [await enrol(app, { tags: [tag] }), await enrol(app, { tags: [tag] })];
  const bulk = (action, devices) =>
    app.api.send('POST', '/placements/bulk', { action, task, devices });

  await place({ task, device: first.id });
  expect(await bulk('place', { ids: [second.id, 'none'] })).toMatchObject(
    refusal(422, 'devices.ids'),
  );
  expect((await bulk('place', { filter: { tag } })).body).toEqual({ selected: 2, changed: 1 });
  expect((await bulk('remove', { ids: [first.id] })).body).toEqual({ selected: 1, changed: 1 });
  expect(idsIn(await app.api.get(`/devices?task=${task}`))).toEqual([second.id]);
});

describe('under a race', () => {
  test('a device gets no more than 64 tasks', async () => {
    const tenant = await addTenant(app);
    const { id: device } = await enrol(app);
    const tasks = await Promise.all(Array.from({ length: 66 }, () => addTask(app, tenant)));
    const answers = await Promise.all(tasks.map(({ task }) => place({ task, device })));
    expect(statusesOf(answers)).toEqual([...Array(64).fill(201), 409, 409]);
    expect(await readDevice(app, device)).toMatchObject({ taskCount: 64 });
    const placed = app.db.selectFrom('placements').where('device_id', '=', device);
    expect(await placed.select('added_in_version').distinct().execute()).toHaveLength(64);
  });

  test('placing and removing neither deadlock nor overlap', async () => {
    const { task } = await addTask(app);
    const ids = [(await enrol(app)).id, (await enrol(app)).id, (await enrol(app)).id];
    await Promise.all(
      Array.from({ length: 30 }, (_, turn) => {
        if (turn % 5 === 4) return app.api.patch(`/tasks/${task}`, { stackBytes: turn });
        const devices = { ids: turn % 3 ? ids : ids.toReversed() };
        return app.api.post('/placements/bulk', {
          action: turn % 2 ? 'remove' : 'place',
          task,
          devices,
        });
      }),
    );

    const { items } = await app.api.get(`/placements?device=${ids[0]}&state=all`);
    const edges = items
      .toReversed()
      .filter(({ since, until }) => since !== until)
      .flatMap(({ since, until }) => [since, until ?? 'open']);
    expect(items).not.toEqual([]);
    expect(edges).toEqual(edges.toSorted());
  });

  test.each(['tenant', 'task', 'device'])(
    'an archived %s keeps no open placement',
    async (kind) => {
      for (let round = 0; round < 5; round += 1) {
        const pair = await taskAndDevice();
        const [placed] = await Promise.all([
          place(pair),
          app.api.post(`/${kind}s/${pair[kind]}/archive`),
        ]);
        expect([201, 409]).toContain(placed.status);
        expect(idsIn(await app.api.get(`/placements?task=${pair.task}`))).toEqual([]);
      }
    },
  );
});

test('a tenant sees its own things, and nothing of who shares its device', async () => {
  const own = await taskAndDevice();
  const other = await addTask(app);
  const { body: placement } = await place(own);
  await place({ task: other.task, device: own.device });
  const api = await asTenant(app, own.tenant);

  expect(idsIn(await api.get('/tenants'))).toEqual([own.tenant]);
  expect(idsIn(await api.get('/tasks'))).toEqual([own.task]);
  expect(idsIn(await api.get(`/placements?device=${own.device}&state=all`))).toEqual([
    placement.id,
  ]);
  expect(idsIn(await api.get('/tiers'))).toEqual(['spot', 'standard', 'priority', 'deadline']);

  for (const path of [
    `/tenants?search=${other.tenant}`,
    `/tasks?tenant=${other.tenant}`,
    `/placements?tenant=${other.tenant}`,
    `/placements?task=${other.task}`,
  ]) {
    expect(idsIn(await api.get(path))).toEqual([]);
  }
  expect((await api.send('GET', `/tenants/${other.tenant}`)).status).toBe(404);
  expect((await api.send('GET', `/tasks/${other.task}`)).status).toBe(404);
  expect((await api.send('GET', `/devices/${own.device}`)).status).toBe(403);
});
