import { evaluateRoomAlerts } from '@sublet/api/alerts/evaluate';
import { sql } from 'kysely';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { addTasks } from '../metering/fixture.ts';
import { startApp } from '../support/app.ts';
import { asTenant } from '../support/people.ts';
import { addHost, approved, decide, imageOf, mailAbout, taskOnHost, upload } from './fixture.ts';
import { programSaying } from './modules.ts';

let app;
let tenant;

beforeAll(async () => {
  app = await startApp();
  await addTasks(app, 'meter');
  tenant = await asTenant(app, 'meter-co');
});
afterAll(() => app.stop());

const read = ({ id }) => app.api.get(`/programs/${id}`);

test('a tenant follows its program from uploaded to running', async () => {
  const host = await addHost(app, 'meter-0', 'meter');
  const silent = await addHost(app, 'meter-1', 'meter');
  const module = programSaying('hello');
  const query = 'label=v1&stackBytes=&memoryBytes=';
  const program = await tenant.post(`/tasks/meter/programs?${query}`, module);
  const sizes = { stackBytes: 4096, memoryBytes: 1024, codeBytes: module.length };
  const seen = () => tenant.get('/tasks/meter/programs');

  expect(program).toMatchObject({ state: 'uploaded', label: 'v1', uploadedBy: null, ...sizes });
  expect(await host.desiredTask()).not.toHaveProperty('programs');
  expect(await app.api.get(`/programs/${program.id}/review`)).toMatchObject({
    before: { stackBytes: 0, memoryBytes: 0, codeBytes: 0 },
    after: sizes,
    // Two devices with 5 KiB each, at 0.01 a KiB-month.
    impact: { bills: [{ tenant: 'meter-co', difference: '0.10' }] },
  });

  await app.api.post(`/programs/${program.id}/approve`);
  expect(await tenant.get('/tasks/meter')).toMatchObject({ ...sizes, program: program.id });
  expect(await host.desiredTask()).toMatchObject({ programs: [program.id], memoryBytes: 1024 });
  expect(await mailAbout(app, program)).toEqual([expect.stringContaining('4096 bytes of stack')]);
  await host.says(null, 'no_program');
  await expect.poll(seen).toMatchObject({
    current: { state: 'approved' },
    devices: { running: 0, noProgram: 1, noMemory: 0, unreported: 1 },
  });

  expect(await app.api.get('/fleets/default/programs')).toEqual({
    programs: [{ id: program.id, task: 'meter', sha256: program.sha256 }],
  });
  const download = await fetch(`${app.url()}/api/v1/programs/${program.id}/module`, {
    headers: { Authorization: `Bearer ${app.token}` },
  });
  expect(Buffer.from(await download.arrayBuffer())).toEqual(module);
  await app.api.post('/fleets/default/images', imageOf('f', program));
  expect((await seen()).current.state).toBe('released');

  await host.runs(program);
  await silent.says(program.id, 'no_memory');
  await expect.poll(seen).toMatchObject({
    current: { state: 'running', runningCount: 1, deviceCount: 2 },
    devices: { running: 1, noProgram: 0, noMemory: 1, unreported: 0 },
  });
  const { items: images } = await app.api.get('/fleets/default/images');
  expect(images).toMatchObject([{ deviceCount: 2, programs: [{ task: 'meter' }] }]);
  const audit = app.db.selectFrom('audit_log').select('action').where('subject_id', '=', 'meter');
  expect(await audit.where('action', 'like', 'program.%').orderBy('id').execute()).toEqual([
    { action: 'program.upload' },
    { action: 'program.approve' },
  ]);
});

test("another tenant's task and programs do not exist", async () => {
  await addTasks(app, 'secret');
  const { id } = await upload(app.api, 'secret');
  const answers = await Promise.all([
    tenant.send('GET', `/programs/${id}`),
    tenant.send('GET', `/programs/${id}/module`),
    tenant.send('POST', `/programs/${id}/withdraw`, {}),
    tenant.send('GET', '/tasks/secret/programs'),
    tenant.send('POST', '/tasks/secret/programs', programSaying('mine')),
  ]);
  expect(answers.map(({ status }) => status)).toEqual([404, 404, 404, 404, 404]);
  expect(await tenant.get('/programs?tenant=secret-co')).toMatchObject({ items: [], total: 0 });
});

test.each([
  ['module', '', Buffer.from('(module)')],
  ['memoryBytes', 'memoryBytes=1000', programSaying('hello')],
  ['stackBytes', 'stackBytes=4k', programSaying('hello')],
  ['memory', 'memory=8192', programSaying('hello')],
])('a bad upload is refused at %s', async (field, query, module) => {
  const answer = await tenant.send('POST', `/tasks/meter/programs?${query}`, module);
  expect(answer).toMatchObject({ status: 422, body: { errors: [{ field }] } });
});

test('five can wait, however many race, and each is decided once', async () => {
  await addTasks(app, 'queue');
  const send = (n) => app.api.send('POST', '/tasks/queue/programs', programSaying(`v${n}`));
  const answers = await Promise.all([0, 0, 1, 2, 3, 4, 5, 6].map(send));
  const waiting = answers.filter(({ status }) => status === 201).map(({ body }) => body);
  expect(new Set(waiting.map(({ sha256 }) => sha256)).size).toBe(5);
  expect(answers.filter(({ status }) => status === 409)).toHaveLength(3);

  const [raced, rejected, withdrawn] = waiting;
  const verdicts = await Promise.all([
    decide(app, raced, 'approve'),
    decide(app, raced, 'withdraw'),
  ]);
  expect(verdicts.map(({ status }) => status).sort()).toEqual([200, 409]);
  expect((await decide(app, rejected, 'reject')).status).toBe(422);
  await decide(app, rejected, 'reject', { reason: 'It logs too much' });
  await decide(app, withdrawn, 'withdraw');

  expect(await mailAbout(app, rejected)).toEqual([expect.stringContaining('It logs too much')]);
  expect((await decide(app, rejected, 'approve')).body.detail).toContain('was rejected');
  expect((await app.api.send('GET', `/programs/${withdrawn.id}/module`)).status).toBe(410);
  expect((await app.api.get('/programs?task=queue&status=waiting')).total).toBe(2);
  await app.api.post('/tasks/queue/archive');
  expect((await app.api.get('/programs?task=queue&status=waiting')).total).toBe(0);
});

test("a tenant's modules have a quota", async () => {
  await addTasks(app, 'hoard');
  const first = await upload(app.api, 'hoard');
  await sql`UPDATE programs SET file_bytes = 100 << 20 WHERE id = ${first.id}`.execute(app.db);
  await expect(upload(app.api, 'hoard')).rejects.toThrow('100 MiB');
  await decide(app, first, 'withdraw');
  expect((await upload(app.api, 'hoard')).state).toBe('uploaded');
});

test('a program that does not fit waits on, and a standing task is in the image', async () => {
  await addTasks(app, 'big');
  await app.api.post('/fleets', { id: 'tiny', name: 'Tiny', chip: 'esp32c3' });
  await app.api.patch('/fleets/tiny/capacity', { memoryBytes: 8192 });
  await app.api.post('/standing-placements', { task: 'big', fleet: 'tiny' });
  const small = await approved(app, 'big');
  expect((await app.api.get('/fleets/tiny/programs')).programs).toMatchObject([{ id: small.id }]);

  await app.api.post('/devices', { id: 'tiny-0', fleet: 'tiny' });
  await expect.poll(() => app.api.get('/tasks/big')).toMatchObject({ deviceCount: 1 });
  const large = await upload(app.api, 'big', 'memoryBytes=8192');
  expect((await decide(app, large, 'approve')).body.errors).toMatchObject([
    { field: 'memoryBytes' },
  ]);
  expect((await read(large)).state).toBe('uploaded');
  expect(await app.api.get('/tasks/big')).toMatchObject({ program: small.id, memoryBytes: 1024 });
});

test('an image holds approved programs, and its digest has one meaning', async () => {
  await addTasks(app, 'built');
  const [good, waiting] = [await approved(app, 'built'), await upload(app.api, 'built')];
  const record = async (image) =>
    (await app.api.send('POST', '/fleets/default/images', image)).status;

  expect(await record(imageOf('a', good, waiting))).toBe(409);
  expect(await record(imageOf('a', { id: '0'.repeat(16) }))).toBe(422);
  expect((await read(good)).state).toBe('approved');
  expect([await record(imageOf('a', good)), await record(imageOf('a', good))]).toEqual([201, 201]);
  expect(await record(imageOf('a'))).toBe(409);
});

test('sizes cannot be set by hand against the program', async () => {
  await addTasks(app, 'fixed');
  const { codeBytes } = await approved(app, 'fixed');
  const patch = async (change) => (await app.api.send('PATCH', '/tasks/fixed', change)).status;

  expect(await patch({ codeBytes: 1 })).toBe(409);
  expect(await patch({ memoryBytes: 1000 })).toBe(409);
  expect(await patch({ codeBytes, memoryBytes: 9000 })).toBe(200);
});

test('a task that a device has no slot for is counted, and raises an alert until there is room', async () => {
  const host = await taskOnHost(app, 'seated');
  await addTasks(app, 'standing');
  const program = await approved(app, 'seated');
  await host.runs(program);
  await expect.poll(() => read(program)).toMatchObject({ state: 'running' });
  async function seen() {
    await evaluateRoomAlerts(app, new Date());
    const { devices } = await app.api.get('/tasks/standing/programs');
    return { devices, alerts: (await app.api.get('/alerts?kind=device_full')).items };
  }

  const placement = await app.api.post('/placements', { task: 'standing', device: 'seated-0' });
  expect(await seen()).toMatchObject({ devices: { noRoom: 0, unreported: 1 }, alerts: [] });
  await host.runs(program);
  await expect.poll(seen).toMatchObject({
    devices: { noRoom: 1, unreported: 0 },
    alerts: [{ devices: ['seated-0'], clearSince: null }],
  });
  await app.api.post(`/placements/${placement.id}/end`);
  expect((await seen()).alerts).toMatchObject([{ clearSince: expect.any(String) }]);
});
