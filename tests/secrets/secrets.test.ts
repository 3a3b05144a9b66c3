import { createECDH, createPrivateKey, createPublicKey } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { readCosts } from '@sublet/api/billing/bills/costs';
import { raiseDesiredVersions } from '@sublet/api/fleet/devices/locks';
import { lockTasks } from '@sublet/api/fleet/tasks/locks';
import { archiveTenant } from '@sublet/api/fleet/tenants/tenants';
import { pkiFiles } from '@sublet/api/pki/files';
import { tryOtherKeys } from '@sublet/api/secrets/device-keys';
import { sendHeldBack } from '@sublet/api/secrets/jobs';
import { openSecrets } from '@sublet/api/secrets/rules/seal.fixture';
import { deviceTopic } from '@sublet/schemas/mqtt/topics';
import { sql } from 'kysely';
import mqtt from 'mqtt';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { addLease } from '../billing/lease.ts';
import { addTasks, report } from '../metering/fixture.ts';
import { startApp } from '../support/app.ts';
import { connectDevice } from '../support/device.ts';
import { asTenant } from '../support/people.ts';

let app;
let listener;
const published = new Map();

beforeAll(async () => {
  app = await startApp({ SUBLET_LOG_LEVEL: 'silent' });
  listener = await mqtt.connectAsync(app.env.MQTT_URL);
  listener.on('message', (topic, payload) => published.set(topic, payload.toString()));
  await listener.subscribeAsync(deviceTopic('+', 'desired'), { qos: 1 });
});
afterAll(async () => {
  await listener.endAsync();
  await app.stop();
});

const pathOf = (task, name) => `/tasks/${task}/secrets/${name}`;
const set = (task, name, value) => app.api.put(pathOf(task, name), { use: 'read', value });
const trySet = (task, name, value) =>
  app.api.send('PUT', pathOf(task, name), { use: 'read', value });
const list = (task) => app.api.get(`/tasks/${task}/secrets`);
const countsOf = async (task) => (await list(task)).items.map((item) => item.confirmedCount);

function valuesIn({ task, secrets }, { credentials }) {
  const opened = openSecrets(task, secrets, createPrivateKey(credentials.key));
  return Object.fromEntries(
    opened.map(({ name, value }) => [name, Buffer.from(value, 'hex').toString()]),
  );
}

async function addHost(id, tasks) {
  const enrolled = await app.api.post('/devices', { id });
  for (const task of tasks) await app.api.post('/placements', { task, device: id });
  const heard = () => JSON.parse(published.get(deviceTopic(id, 'desired')) ?? '{}');
  let seq = 0;

  /** Its desired state, once the broker has the present one. */
  async function latest() {
    const view = () => app.api.get(`/devices/${id}/desired`);
    await expect.poll(view).toMatchObject({ published: true });
    await expect.poll(() => heard().version).toBe((await view()).desired.version);
    return heard();
  }

  async function confirm(extra = {}) {
    const { version } = await latest();
    const connection = await connectDevice(app.config.deviceMqttUrl, enrolled);
    seq += 1;
    await connection.report(report(seq, seq, {}, { desiredVersion: version, ...extra }));
    await connection.end();
  }

  const entry = async () => (await latest()).tasks[0];
  const values = async (holder = enrolled) => valuesIn(await entry(), holder);
  return { ...enrolled, latest, entry, values, confirm };
}

describe('managing', () => {
  test("a tenant manages its own task's secrets, and nothing gives a value back", async () => {
    await addTasks(app, 'own', 'foreign');
    await set('foreign', 'token', 'theirs');
    const api = await asTenant(app, 'own-co');

    const answer = await api.put(pathOf('own', 'token'), { use: 'read', value: 'hunter2' });
    expect(answer).toEqual({
      name: 'token',
      use: 'read',
      sizeBytes: 12,
      publicKey: null,
      changedAt: expect.any(String),
      changedBy: 'tenant',
      readable: true,
      confirmedCount: 0,
    });
    expect(await api.get('/tasks/own/secrets')).toMatchObject({ items: [answer], totalBytes: 12 });
    expect(await set('own', 'token', 'hunter2')).toMatchObject({ changedBy: 'manufacturer' });
    await api.delete(pathOf('own', 'token'));

    const refusals = [
      await api.send('GET', '/tasks/foreign/secrets'),
      await api.send('PUT', pathOf('foreign', 'token'), { use: 'read', value: 'mine' }),
      await api.send('DELETE', pathOf('foreign', 'token')),
      await api.send('DELETE', pathOf('own', 'token')),
    ];
    expect(refusals.map(({ status }) => status)).toEqual([404, 404, 404, 404]);
    const { rows } = await sql`
      SELECT details FROM audit_log WHERE subject_id = 'own' AND action LIKE 'secret.%'
      ORDER BY id`.execute(app.db);
    expect(rows.map(({ details }) => details)).toEqual([
      { name: 'token', use: 'read', replaced: false },
      { name: 'token', use: 'read', replaced: true },
      { name: 'token' },
    ]);
  });

  test("a task's limits hold exactly, and a refusal changes nothing", async () => {
    await addTasks(app, 'full');
    const names = [...'abcdefghijklmnop'];
    for (const name of names) await set('full', name, 'x'.repeat(127));
    const before = await list('full');
    expect(before.totalBytes).toBe(2048);

    expect((await trySet('full', 'q', 'x')).body.detail).toContain('16 secrets');
    expect((await trySet('full', 'a', 'x'.repeat(128))).body.detail).toContain('2,049 bytes');
    expect((await trySet('full', 'Upper', 'x')).status).toBe(422);
    expect(await list('full')).toEqual(before);

    await sql`
      INSERT INTO audit_log (actor, action, subject_type, subject_id, details)
      SELECT 'test', 'secret.set', 'task', 'full', '{}' FROM generate_series(17, 99)`.execute(
      app.db,
    );
    expect((await trySet('full', 'a', 'x')).status).toBe(200);
    expect((await trySet('full', 'a', 'y')).status).toBe(429);
    await app.api.delete(pathOf('full', 'a'));
  });

  test("a device's total holds when placing, and when two tasks grow at once", async () => {
    const tasks = ['t1', 't2', 't3', 't4', 't5'];
    await addTasks(app, ...tasks, 'late');
    await addHost('crowded', tasks);
    const kib = 'x'.repeat(1023);
    for (const task of tasks) await set(task, 'a', kib);
    for (const task of ['t1', 't2']) await set(task, 'b', kib);

    const answers = await Promise.all(['t3', 't4', 't5'].map((task) => trySet(task, 'b', kib)));
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 409, 409]);
    await set('late', 'a', 'x');
    const placing = await app.api.send('POST', '/placements', { task: 'late', device: 'crowded' });
    expect(placing.body.detail).toContain('0 of 8,192 bytes of secrets free, and "late" needs 2');
  });

  test.each(['tasks', 'tenants'])('archiving in /%s deletes them for good', async (kind) => {
    await addTasks(app, kind);
    await set(kind, 'token', 'x');
    const path = kind === 'tasks' ? '/tasks/tasks' : '/tenants/tenants-co';
    await app.api.post(`${path}/archive`);
    expect((await trySet(kind, 'token', 'x')).status).toBe(409);
    await app.api.post(`${path}/restore`);
    expect(await list(kind)).toMatchObject({ items: [], totalBytes: 0 });
  });

  test('a stored value does not open under another task, name or use', async () => {
    await addTasks(app, 'bound', 'elsewhere');
    for (const name of ['a', 'b', 'c', 'd']) {
      await app.api.put(pathOf('bound', name), { use: 'mac', value: 'k'.repeat(16) });
    }
    for (const [name, change] of [
      ['a', { task_id: 'elsewhere' }],
      ['b', { name: 'bb' }],
      ['c', { use: 'read' }],
    ]) {
      const row = app.db.updateTable('task_secrets').where('task_id', '=', 'bound');
      await row.where('name', '=', name).set(change).execute();
    }
    const items = [...(await list('elsewhere')).items, ...(await list('bound')).items];
    expect(items.map(({ readable }) => readable)).toEqual([false, false, false, true]);
  });
});

describe('delivery', () => {
  test('each device gets its own copy, which is pending until confirmed and ends with the placement', async () => {
    await addTasks(app, 'air');
    const [one, two] = [await addHost('one', ['air']), await addHost('two', ['air'])];
    expect(await one.entry()).not.toHaveProperty('secrets');
    await set('air', 'site', 'Dock');
    expect([await one.values(), await two.values()]).toEqual([{ site: 'Dock' }, { site: 'Dock' }]);
    await expect(one.values(two)).rejects.toThrow('authenticate');
    expect((await app.api.get('/devices/one/desired')).desired.tasks[0].secrets).toBe('(hidden)');

    await one.confirm();
    expect((await list('air')).devices).toMatchObject({ placed: 2, pending: 1 });
    await set('air', 'zone', 'North');
    const { secrets } = await one.entry();
    expect(await countsOf('air')).toEqual([1, 0]);
    await app.api.patch('/tasks/air', { stackBytes: 4096 });
    expect(await one.entry()).toMatchObject({ stackBytes: 4096, secrets });

    await app.api.delete(pathOf('air', 'site'));
    expect(await one.values()).toEqual({ zone: 'North' });
    await two.confirm({
      inventory: { firmware: { chip: 'linux', version: '1', digest: 'c'.repeat(64) }, tasks: [] },
    });
    expect((await list('air')).devices.withoutService).toBe(1);
    expect(await countsOf('air')).toEqual([0]);

    await app.api.post('/placements/bulk', {
      action: 'remove',
      task: 'air',
      devices: { ids: ['one'] },
    });
    expect((await one.latest()).tasks).toEqual([]);
    const kept = app.db.selectFrom('sealed_secrets').where('task_id', '=', 'air');
    expect(await kept.select('device_id').execute()).toEqual([{ device_id: 'two' }]);
  });

  test('a signing key made by the server reaches the device, and matches the public key shown', async () => {
    await addTasks(app, 'signer');
    const host = await addHost('signing', ['signer']);
    const { publicKey } = await app.api.put(pathOf('signer', 'seal'), { use: 'sign' });

    const { secrets } = await host.entry();
    const [{ use, value }] = openSecrets('signer', secrets, createPrivateKey(host.credentials.key));
    const pair = createECDH('prime256v1');
    pair.setPrivateKey(value, 'hex');
    const shown = createPublicKey(publicKey).export({ type: 'spki', format: 'der' });
    expect([use, value.length, pair.getPublicKey()]).toEqual(['sign', 64, shown.subarray(-65)]);
  });

  test("they follow the device's key through rotation and revocation", async () => {
    await addTasks(app, 'keys');
    await set('keys', 'site', 'Dock');
    const host = await addHost('rotating', ['keys']);
    const { secrets } = await host.entry();
    const second = await app.api.post('/devices/rotating/certificates');
    expect(await host.entry()).toMatchObject({ secrets });

    await host.confirm({ events: [{ id: 1, kind: 'secrets_refused', task: 'keys' }] });
    await tryOtherKeys(app.db);
    expect(await host.values(second)).toEqual({ site: 'Dock' });

    const third = await app.api.post('/devices/rotating/certificates', { revokeOthers: true });
    expect(await host.values(third)).toEqual({ site: 'Dock' });
    await app.api.post(`/devices/rotating/certificates/${third.serial}/revoke`);
    expect(await host.entry()).not.toHaveProperty('secrets');
    expect((await list('keys')).devices.withoutKey).toBe(1);
  });

  test('a device that refuses them is shown, and one with an unusable key gets the rest', async () => {
    await addTasks(app, 'odd');
    const [refusing, keyless] = [
      await addHost('refusing', ['odd']),
      await addHost('keyless', ['odd']),
    ];
    await sql`
      UPDATE device_certificates SET certificate_pem = 'damaged'
      WHERE device_id = 'keyless'`.execute(app.db);
    await set('odd', 'site', 'Dock');
    await refusing.confirm({ events: [{ id: 1, kind: 'secrets_refused', task: 'odd' }] });

    expect(await keyless.entry()).not.toHaveProperty('secrets');
    expect((await list('odd')).devices).toMatchObject({ refused: 1, withoutKey: 1 });
    expect(await countsOf('odd')).toEqual([0]);
  });

  test('they never take desired state over 40 KiB', async () => {
    const tasks = ['early', 'later'];
    await addTasks(app, ...tasks);
    for (const task of tasks) await set(task, 'a', 'x'.repeat(1024));
    const host = await addHost('brimming', tasks);
    const spareBytes = 40 * 1024 - JSON.stringify(await host.latest()).length;

    // Stands in for dozens of tasks with many grants and children: one byte too many.
    const name = 'n'.repeat(spareBytes + 1 - ',"programs":[""]'.length);
    await app.db
      .insertInto('task_programs')
      .values({ task_id: 'early', program_ids: [name] })
      .execute();
    await raiseDesiredVersions(app.db, ['brimming']);
    expect((await host.latest()).tasks.map((task) => 'secrets' in task)).toEqual([true, false]);
    expect((await list('later')).devices.heldBack).toBe(1);
  });

  test('without secrets.key the rest goes out, and with it back so do the secrets', async () => {
    await addTasks(app, 'lost');
    await set('lost', 'site', 'Dock');
    const old = await addHost('old', ['lost']);
    await old.latest();
    const keyFile = pkiFiles(app.config.pkiDir).secretsKey;
    const key = await readFile(keyFile);
    async function restartWith(content) {
      await app.stopApi();
      await writeFile(keyFile, content);
      await app.startApi();
    }

    await restartWith('ab'.repeat(32));
    const fresh = await addHost('fresh', ['lost']);
    await app.api.post('/bans', { reason: 'A test', task: 'lost' });
    expect([(await old.entry()).banned, (await fresh.entry()).banned]).toEqual([true, true]);
    expect(await old.values()).toEqual({ site: 'Dock' });
    expect(await fresh.entry()).not.toHaveProperty('secrets');
    expect(await list('lost')).toMatchObject({
      items: [{ readable: false }],
      devices: { heldBack: 1 },
    });

    await restartWith(key);
    await expect.poll(fresh.entry).toHaveProperty('secrets');
    expect(await fresh.values()).toEqual({ site: 'Dock' });
  });
});

test('archiving a tenant does not deadlock with sending its held-back secrets', async () => {
  await addTasks(app, 'leaving');
  await set('leaving', 'token', 'value');
  await app.stopApi();
  onTestFinished(() => app.startApi());
  await sql`UPDATE task_secrets SET held_back = true WHERE task_id = 'leaving'`.execute(app.db);
  const waiting = sql`SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`;
  const untilWaiting = (count) =>
    expect.poll(async () => (await waiting.execute(app.db)).rows).toHaveLength(count);

  // Both queue up behind the task's lock, the sender first.
  const both = await app.db.transaction().execute(async (holder) => {
    await lockTasks(holder, sql`id = 'leaving'`);
    const sending = sendHeldBack(app);
    await untilWaiting(1);
    const archiving = app.db
      .transaction()
      .execute((db) => archiveTenant(db, 'leaving-co', new Date()));
    await untilWaiting(2);
    return [sending, archiving];
  });

  expect(await Promise.allSettled(both)).toMatchObject([
    { status: 'fulfilled' },
    { status: 'fulfilled' },
  ]);
});

test('they are billed by the byte and the millisecond, and a change leaves the past alone', async () => {
  const since = ['2026-06-01T00:00:00Z', '2026-06-16T00:00:00Z'];
  const { task, bill, finalise } = await addLease(app, { tenant: 'payer', since });
  // Sizes change at the present, so the test moves each such moment into June.
  const backdate = (to) =>
    sql`
      UPDATE task_revisions SET since = ${to}
      WHERE id = (SELECT max(id) FROM task_revisions WHERE task_id = ${task})`.execute(app.db);
  await set(task, 'a', 'x'.repeat(1023));
  await backdate('2026-06-07T00:00:00Z');
  await set(task, 'b', 'x'.repeat(1023));
  await backdate('2026-06-22T00:00:00Z');
  await app.api.delete(pathOf(task, 'a'));
  await backdate('2026-06-28T00:00:00Z');
  const lineOf = ({ lines }) => lines.find(({ id }) => id === 'secrets');

  // KiB-days, of 30: the first device has 15 + 12 + 3, and the second 6 + 12 + 3.
  const june = { quantity: '1.7', amount: '0.03' };
  expect(lineOf(await bill('2026-06'))).toMatchObject(june);
  expect((await readCosts(app.db, 'payer', '2026-06', new Date())).tasks[0].secrets).toBe('0.03');
  const invoice = await finalise('2026-06');

  await app.api.delete(pathOf(task, 'b'));
  await app.api.patch(`/tasks/${task}`, { stackBytes: 1 });
  expect(lineOf(await bill('2026-06'))).toMatchObject(june);
  const { items } = await app.api.get(
    `/invoices/${invoice.id}/breakdown?line=secrets&task=${task}`,
  );
  expect(items.map(({ key, quantity }) => [key, quantity])).toEqual([
    ['payer-0', '1'],
    ['payer-1', '0.7'],
  ]);
  const july = await bill('2026-07');
  expect(july.lines.map(({ id }) => id)).toEqual(['secrets', 'placement']);
  expect(lineOf(july)).toMatchObject({ quantity: '2', amount: '0.04' });
});
