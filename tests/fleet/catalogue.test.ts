import { sql } from 'kysely';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type App, startApp } from '../support/app.ts';
import { addTask, addTenant, enrol, idsIn, readDevice, refusal, statusesOf } from './helpers.ts';

let app: App;
beforeAll(async () => {
  app = await startApp();
});
afterAll(() => app.stop());

describe('fleets', () => {
  test('are created, edited, counted and deleted once empty', async () => {
    await app.api.post('/fleets', { id: 'Roof', name: 'Roof' });
    await app.api.patch('/fleets/roof', { chip: 'esp32c3' });
    const { id } = await enrol(app, { fleet: 'roof' });
    expect((await app.api.get('/fleets')).items).toContainEqual(
      expect.objectContaining({ id: 'roof', chip: 'esp32c3', deviceCount: 1 }),
    );
    expect((await app.api.send('DELETE', '/fleets/roof')).status).toBe(409);

    await app.api.patch(`/devices/${id}`, { fleet: 'default' });
    await app.api.delete('/fleets/roof');
    expect(idsIn(await app.api.get('/fleets'))).not.toContain('roof');
  });

  test('stay when they are the default or have history', async () => {
    await app.api.post('/fleets', { id: 'used', name: 'Used' });
    await sql`INSERT INTO activity_by_fleet VALUES (current_date, 'used', '{}', '{}', '{}')`.execute(
      app.db,
    );
    expect((await app.api.send('DELETE', '/fleets/used')).status).toBe(409);
    expect((await app.api.send('DELETE', '/fleets/default')).status).toBe(409);
    expect((await app.api.send('DELETE', '/fleets/none')).status).toBe(404);
  });
});

describe('tenants', () => {
  test('keep any name as text, and are found by it', async () => {
    await app.api.post('/tenants', { id: 'Kimai', name: 'キマイ 100%', currency: 'jpy', extra: 1 });
    await addTenant(app);
    expect(await app.api.get('/tenants/KIMAI')).toMatchObject({ id: 'kimai', currency: 'JPY' });
    expect(idsIn(await app.api.get('/tenants?search=%25'))).toEqual(['kimai']);
    expect(await app.api.patch('/tenants/kimai', { name: '=1+1' })).toMatchObject({ name: '=1+1' });
  });

  test('need a real currency', async () => {
    const answer = await app.api.send('POST', '/tenants', { id: 'x', name: 'X', currency: 'EUX' });
    expect(answer).toMatchObject(refusal(422, 'currency'));
  });

  test('take no new tasks while archived', async () => {
    const tenant = await addTenant(app);
    const create = () => app.api.send('POST', '/tasks', { id: 'late', tenant, tier: 'spot' });
    await app.api.post(`/tenants/${tenant}/archive`);
    expect(await create()).toMatchObject(refusal(409, 'tenant'));
    expect(idsIn(await app.api.get('/tenants'))).not.toContain(tenant);
    expect(idsIn(await app.api.get('/tenants?archived=true'))).toEqual([tenant]);

    await app.api.post(`/tenants/${tenant}/restore`);
    expect((await create()).status).toBe(201);
  });
});

describe('tasks', () => {
  test('name an unknown tenant or tier', async () => {
    const tenant = await addTenant(app);
    const create = (body) =>
      app.api.send('POST', '/tasks', { id: 't', tenant, tier: 'spot', ...body });
    expect(await create({ tenant: 'none' })).toMatchObject(refusal(422, 'tenant'));
    expect(await create({ tier: 'none' })).toMatchObject(refusal(422, 'tier'));
    expect(await create({ stackBytes: 2 ** 31 })).toMatchObject(refusal(422, 'stackBytes'));
  });

  test('keep every revision, and tell their devices of each', async () => {
    const { task, tenant } = await addTask(app);
    const { id: device } = await enrol(app);
    await app.api.post('/placements', { task, device });
    const versions = new Set([(await readDevice(app, device)).desiredVersion]);
    for (const change of [{ tier: 'priority' }, { tier: 'priority' }, { stackBytes: 4096 }]) {
      await app.api.patch(`/tasks/${task}`, change);
      versions.add((await readDevice(app, device)).desiredVersion);
    }

    const revisions = await app.db
      .selectFrom('task_revisions')
      .select(['tier_id', 'stack_bytes'])
      .where('task_id', '=', task)
      .orderBy('id')
      .execute();
    expect(revisions.map(Object.values)).toEqual([
      ['standard', 0],
      ['priority', 0],
      ['priority', 4096],
    ]);
    expect(versions.size).toBe(3);
    expect(await app.api.get(`/tenants/${tenant}`)).toMatchObject({ taskCount: 1, deviceCount: 1 });
    expect(idsIn(await app.api.get('/tasks?tier=priority'))).toEqual([task]);
  });
});

test.each([
  ['/fleets', { name: 'Race' }],
  ['/tenants', { name: 'Race', currency: 'EUR' }],
  ['/tasks', { tier: 'spot' }],
  ['/devices', {}],
])('racing to create one id in %s has one winner', async (path, fields) => {
  const body = {
    id: 'race',
    ...fields,
    ...(path === '/tasks' && { tenant: await addTenant(app) }),
  };
  const answers = await Promise.all([1, 2, 3, 4].map(() => app.api.send('POST', path, body)));
  expect(statusesOf(answers)).toEqual([201, 409, 409, 409]);
  expect(answers.find(({ status }) => status === 409)).toMatchObject(refusal(409, 'id'));
});
