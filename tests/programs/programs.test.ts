import { relistPrograms } from '@sublet/api/programs/relist';
import { shrinkReservations } from '@sublet/api/programs/shrink';
import { monthOf } from '@sublet/schemas/months';
import { sql } from 'kysely';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { addTasks } from '../metering/fixture.ts';
import { startApp } from '../support/app.ts';
import { addUser } from '../support/people.ts';
import { addHost, approved, upload } from './fixture.ts';
import { programSaying } from './modules.ts';

let app;
let tenant;

beforeAll(async () => {
  app = await startApp();
  await addTasks(app, 'meter');
  tenant = (await (await addUser(app, 'tenant', 'meter-co')).createToken()).api;
});
afterAll(() => app.stop());

const read = ({ id }) => app.api.get(`/programs/${id}`);
const decide = ({ id }, verb, body = {}) => app.api.send('POST', `/programs/${id}/${verb}`, body);
const idsOf = (...programs) => programs.map(({ id }) => id);

function imageOf(digit, ...programs) {
  const held = programs.map(({ id }) => ({ id, flashBytes: 900 }));
  return { target: 'linux', version: '1.0.0', digest: digit.repeat(64), programs: held };
}

async function mailAbout({ id }) {
  const mail = app.db.selectFrom('mail_outbox').select('body').where('about', '=', id);
  return (await mail.orderBy('position').execute()).map(({ body }) => body);
}

async function taskOnHost(task) {
  await addTasks(app, task);
  return addHost(app, `${task}-0`, task);
}

describe('the way to a device', () => {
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
    expect(await mailAbout(program)).toEqual([expect.stringContaining('4096 bytes of stack')]);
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
    const verdicts = await Promise.all([decide(raced, 'approve'), decide(raced, 'withdraw')]);
    expect(verdicts.map(({ status }) => status).sort()).toEqual([200, 409]);
    expect((await decide(rejected, 'reject')).status).toBe(422);
    await decide(rejected, 'reject', { reason: 'It logs too much' });
    await decide(withdrawn, 'withdraw');

    expect(await mailAbout(rejected)).toEqual([expect.stringContaining('It logs too much')]);
    expect((await decide(rejected, 'approve')).body.detail).toContain('was rejected');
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
    await decide(first, 'withdraw');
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
    expect((await decide(large, 'approve')).body.errors).toMatchObject([{ field: 'memoryBytes' }]);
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
    expect([await record(imageOf('a', good)), await record(imageOf('a', good))]).toEqual([
      201, 201,
    ]);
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
});

describe('several programs of a task', () => {
  test('the one in use stays listed, with its memory, until no device runs it', async () => {
    const host = await taskOnHost('old');
    const first = await approved(app, 'old', 'memoryBytes=8192&stackBytes=8192');
    await host.runs(first);
    await expect.poll(() => read(first)).toMatchObject({ state: 'running' });
    const newer = [];
    for (let n = 0; n < 5; n++) newer.unshift(await approved(app, 'old'));

    await shrinkReservations(app.db, new Date());
    expect(await host.desiredTask()).toMatchObject({
      programs: idsOf(...newer.slice(0, 3), first),
      stackBytes: 8192,
      memoryBytes: 8192,
    });

    await host.runs(newer[0]);
    await expect.poll(() => read(first)).toMatchObject({ state: 'superseded' });
    await shrinkReservations(app.db, new Date());
    expect(await host.desiredTask()).toMatchObject({
      programs: idsOf(...newer.slice(0, 3)),
      stackBytes: 4096,
      memoryBytes: 1024,
    });

    await decide(first, 'restore');
    expect(await host.desiredTask()).toMatchObject({
      programs: idsOf(first, ...newer.slice(0, 3)),
      memoryBytes: 8192,
    });
  });

  test('an older one outlasts a trial, and comes back for an image that needs it', async () => {
    const host = await taskOnHost('back');
    const first = await approved(app, 'back', 'memoryBytes=8192');
    const earlier = imageOf('7', first);
    await app.api.post('/fleets/default/images', earlier);
    const second = await approved(app, 'back');
    await host.says(second.id, 'ready', { onTrial: true });
    await expect.poll(() => read(second)).toMatchObject({ state: 'running' });
    await app.api.post('/fleets/default/images', imageOf('8', second));
    const both = { programs: idsOf(second, first), memoryBytes: 8192 };
    async function afterUpkeep(program, state, image) {
      const version = `${state} ${Object.keys(image).join()}`;
      await host.says(program, state, { ...image, version });
      await expect
        .poll(() => app.api.get('/devices/back-0/update'))
        .toMatchObject({ running: { version } });
      await relistPrograms(app.db, new Date());
      await shrinkReservations(app.db, new Date());
      return host.desiredTask();
    }

    expect(await afterUpkeep(second.id, 'ready', { onTrial: true })).toMatchObject(both);
    const shrunk = { programs: idsOf(second), memoryBytes: 1024 };
    expect(await afterUpkeep(second.id, 'ready', {})).toMatchObject(shrunk);
    expect(await afterUpkeep(null, 'no_program', { digest: earlier.digest })).toMatchObject(both);

    await decide(first, 'revoke', { reason: 'It miscounts.' });
    expect(await afterUpkeep(null, 'no_program', { digest: earlier.digest })).toMatchObject(shrunk);
  });

  test('an older one that does not fit stays out, until there is room', async () => {
    const host = await taskOnHost('tight');
    const first = await approved(app, 'tight', 'memoryBytes=16384');
    const earlier = imageOf('5', first);
    await app.api.post('/fleets/default/images', earlier);
    const second = await approved(app, 'tight');
    await app.api.post('/fleets/default/images', imageOf('6', second));
    await shrinkReservations(app.db, new Date());
    await app.api.post('/fleets', { id: 'tight', name: 'Tight' });
    await app.api.patch('/fleets/tight/capacity', { memoryBytes: 8192 });
    await app.api.patch('/devices/tight-0', { fleet: 'tight' });
    await host.says(null, 'no_program', { digest: earlier.digest });
    await expect
      .poll(() => app.api.get('/devices/tight-0/update'))
      .toHaveProperty('running.version');

    await relistPrograms(app.db, new Date());
    expect(await host.desiredTask()).toMatchObject({ programs: idsOf(second), memoryBytes: 1024 });

    await app.api.patch('/fleets/tight/capacity', { memoryBytes: 65_536 });
    await relistPrograms(app.db, new Date());
    expect(await host.desiredTask()).toMatchObject({ programs: idsOf(second, first) });
  });

  test('a fifth is refused while devices run four others', async () => {
    await addTasks(app, 'many');
    for (let n = 0; n < 4; n++) {
      const [host, program] = [
        await addHost(app, `many-${n}`, 'many'),
        await approved(app, 'many'),
      ];
      await host.runs(program);
      await expect.poll(() => read(program)).toMatchObject({ state: 'running' });
    }
    await expect(approved(app, 'many')).rejects.toThrow('Devices still run 4 other programs');
  });

  test('revoking falls back to an earlier program that needs no more room', async () => {
    const host = await taskOnHost('bad');
    const small = await approved(app, 'bad');
    await approved(app, 'bad', 'memoryBytes=9000');
    const bad = await approved(app, 'bad', 'memoryBytes=2048');

    await decide(bad, 'revoke', { reason: 'It crashes' });
    expect(await host.desiredTask()).toMatchObject({ programs: [small.id], memoryBytes: 1024 });
    expect((await decide(bad, 'restore')).status).toBe(409);
    await decide(small, 'revoke', { reason: 'This too' });
    expect((await host.desiredTask()).programs).toEqual([]);
    expect((await mailAbout(small)).at(-1)).toContain('has no program now');
  });

  test('crashes are grouped by program', async () => {
    const host = await taskOnHost('crashy');
    const [v1, v2] = [await approved(app, 'crashy'), await approved(app, 'crashy', 'label=v2')];
    const crash = (id, program, trap) => ({ id, kind: 'crash', task: 'crashy', program, trap });
    await host.confirm({
      events: [
        crash(1, v1.id, 'unreachable'),
        crash(2, v2.id, 'stack_overflow'),
        crash(3, v2.id, 'out_of_bounds'),
      ],
    });

    await expect
      .poll(async () => (await app.api.get('/crashes')).items)
      .toMatchObject([
        {
          task: 'crashy',
          program: v2.id,
          programLabel: 'v2',
          crashes: 2,
          lastTrap: 'out_of_bounds',
        },
        { task: 'crashy', program: v1.id, crashes: 1, devices: 1, lastTrap: 'unreachable' },
      ]);
  });
});

describe('the bill', () => {
  async function waitsOf(task) {
    const { rows } = await sql`
      SELECT wait.until IS NULL AS open FROM program_waits AS wait
      JOIN placements ON id = placement_id WHERE task_id = ${task} ORDER BY wait.since`.execute(
      app.db,
    );
    return rows.map(({ open }) => (open ? 'open' : 'ended'));
  }

  async function quantities(task, month) {
    const { lines } = await app.api.get(`/tenants/${task}-co/bill?month=${month}`);
    return Object.fromEntries(lines.map(({ id, quantity }) => [id, quantity]));
  }

  test('bytes are charged from when a device reports the program', async () => {
    await addTasks(app, 'late');
    const program = await approved(app, 'late', 'stackBytes=30720&memoryBytes=61440');
    const host = await addHost(app, 'late-0', 'late');
    await addHost(app, 'late-1', 'late');
    await host.runs(program);
    await expect.poll(async () => (await waitsOf('late')).sort()).toEqual(['ended', 'open']);

    // All this happened at the present, so the test moves it into June.
    await sql`UPDATE task_revisions SET since = '2026-05-01T00:00Z' WHERE task_id = 'late'`.execute(
      app.db,
    );
    await sql`
      UPDATE program_waits AS wait SET until = '2026-06-21T00:00Z' FROM placements
      WHERE id = placement_id AND device_id = 'late-0'`.execute(app.db);

    expect(await quantities('late', '2026-05')).toEqual({ placement: '2' });
    // One device, for 10 days of 30.
    expect(await quantities('late', '2026-06')).toMatchObject({
      stack: '10',
      memory: '20',
      placement: '2',
    });
    const june = '/tenants/late-co/bill?month=2026-06';
    expect((await app.api.get(june)).notes.at(-1)).toContain('that applied to late.');
    const stack = `${june.replace('?', '/breakdown?')}&line=stack&task=late`;
    expect((await app.api.get(stack)).items).toMatchObject([{ key: 'late-0', quantity: '10' }]);
    expect((await app.api.get(`${stack}&device=late-0`)).count).toBe(10);
  });

  test('a first approval leaves the past as it was, and stops the meters', async () => {
    await taskOnHost('stated');
    await app.api.patch('/tasks/stated', { stackBytes: 10_240 });
    await sql`UPDATE task_revisions SET since = '2026-01-01T00:00Z' WHERE task_id = 'stated'`.execute(
      app.db,
    );
    const june = () => app.api.get('/tenants/stated-co/bill?month=2026-06');
    const before = await june();

    const { decidedAt } = await approved(app, 'stated', 'memoryBytes=67108864');
    expect(await june()).toEqual(before);
    expect(before.lines[0]).toMatchObject({ id: 'stack', quantity: '10' });
    expect(await quantities('stated', monthOf(new Date(decidedAt)))).not.toHaveProperty('memory');
  });

  test('the meters stop again when a device loses the program, or it is revoked', async () => {
    const host = await taskOnHost('lost');
    const program = await approved(app, 'lost');
    await host.runs(program);
    await host.runs(program);
    await expect.poll(() => waitsOf('lost')).toEqual(['ended']);
    await host.says(program.id, 'no_memory');
    await expect.poll(() => waitsOf('lost')).toEqual(['ended', 'open']);
    await host.runs(program);
    await expect.poll(() => waitsOf('lost')).toEqual(['ended', 'ended']);

    await approved(app, 'lost');
    expect(await waitsOf('lost')).toEqual(['ended', 'ended']);
    await decide(program, 'revoke', { reason: 'It crashes' });
    expect(await waitsOf('lost')).toEqual(['ended', 'ended', 'open']);
  });
});
