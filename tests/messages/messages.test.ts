import { randomBytes } from 'node:crypto';
import { startApi } from '@sublet/api/api';
import { applyRetention } from '@sublet/api/operations/retention/job';
import { openSession } from '@sublet/api/platform/database';
import { sealClearSecrets } from '@sublet/api/webhooks/stored-secret';
import { HOUR_MS } from '@sublet/schemas/durations';
import { sql } from 'kysely';
import { Webhook } from 'standardwebhooks';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startReceiver } from '../alerts/receiver.ts';
import { addDevice, report } from '../metering/fixture.ts';
import { startApp } from '../support/app.ts';
import { addTenants, asTenant } from '../support/people.ts';

let app, acme, rival;

beforeAll(async () => {
  // The manufacturer's leave to reach private addresses must not extend to tenants.
  app = await startApp({ SUBLET_LOG_LEVEL: 'silent', SUBLET_WEBHOOKS_ALLOW_PRIVATE: 'true' });
  await addTenants(app, 'acme', 'rival');
  [acme, rival] = await Promise.all(['acme', 'rival'].map((id) => asTenant(app, id)));
});
afterAll(() => app.stop());

function entry(task, payload, change = {}) {
  const base64 = Buffer.from(payload).toString('base64');
  return { task, kind: 'message', topic: 'out', ageMs: 0, payload: base64, ...change };
}

const batch = (entries, dropped?) => ({ id: randomBytes(8).toString('hex'), entries, dropped });

/** A task of acme's and one of its rival's, together on a device. All are named after the first. */
async function addSite(task) {
  const other = `${task}-rival`;
  await app.api.post('/tasks', { id: task, tenant: 'acme', tier: 'standard' });
  await app.api.post('/tasks', { id: other, tenant: 'rival', tier: 'standard' });
  const device = await addDevice(app, task, [task, other]);
  onTestFinished(() => device.end());

  const list = async (query = '') => (await acme.get(`/tasks/${task}/messages?${query}`)).items;
  return {
    device,
    other,
    list,
    texts: async (query?) => (await list(query)).map(({ text }) => text).toReversed(),
    send: (...entries) => device.publish('data', batch(entries)),
    quota: () => acme.get(`/tasks/${task}/message-quota`),
    refusals: async () => (await app.api.get(`/devices/${task}/state`)).refusals,
  };
}

test('a tenant reads its own output as it was sent, and nobody else does', async () => {
  const { other, list, send } = await addSite('own');
  await send(
    entry('own', 'a\0<b>é'),
    entry(other, 'theirs'),
    entry('own', [0xff, 0]),
    entry('own', 'started', { kind: 'log', topic: undefined }),
    entry('own', '{"c":21.5,"\\u0000":1}'),
    entry('own', ''),
  );

  // Numbered without a gap where the other tenant's message came.
  await expect.poll(list).toMatchObject([
    { number: 5, text: '', device: 'own' },
    { number: 4, values: { c: 21.5 } },
    { number: 3, kind: 'log', topic: null, text: 'started' },
    { number: 2, text: null, base64: '/wA=' },
    { number: 1, text: 'a\0<b>é', values: {} },
  ]);
  expect((await rival.get(`/tasks/${other}/messages`)).items).toMatchObject([{ text: 'theirs' }]);
  const parts = ['messages', 'messages/topics', 'messages/series?topic=out', 'message-webhook'];
  for (const part of [...parts, 'message-quota']) {
    expect((await rival.send('GET', `/tasks/own/${part}`)).status, part).toBe(404);
  }
  expect((await app.api.send('GET', '/tasks/own/messages')).status).toBe(403);
  expect((await app.api.get('/tasks/own/message-quota')).lastDay.stored).toBe(5);
});

test('messages are filtered, paged and charted', async () => {
  const { send, texts } = await addSite('chart');
  const old = { ageMs: 2 * HOUR_MS };
  await send(
    entry('chart', '1', old),
    entry('chart', '4', old),
    entry('chart', '-2.5'),
    entry('chart', 'not a number'),
    ...Array(2).fill(entry('chart', '{"v":1.7e308}', { topic: 'big' })),
    entry('chart', '9', { kind: 'log', topic: undefined }),
  );
  await expect.poll(() => texts('kind=log')).toEqual(['9']);

  const anHourAgo = new Date(Date.now() - HOUR_MS).toISOString();
  expect(await texts(`to=${anHourAgo}`)).toEqual(['1', '4']);
  expect(await texts(`topic=out&from=${anHourAgo}`)).toEqual(['-2.5', 'not a number']);
  expect(await texts('after=1&before=4&device=chart')).toEqual(['4', '-2.5']);
  expect(await texts('device=elsewhere')).toEqual([]);
  const { nextCursor } = await acme.get('/tasks/chart/messages?limit=5');
  expect(await texts(`cursor=${nextCursor}`)).toEqual(['1', '4']);

  expect((await acme.get('/tasks/chart/messages/topics')).items).toEqual([
    { topic: 'big', fields: ['v'] },
    { topic: 'out', fields: ['value'] },
  ]);
  const series = (query) => acme.get(`/tasks/chart/messages/series?${query}`);
  expect(await series('topic=out')).toMatchObject({
    stepMs: 30_000,
    points: [
      { count: 2, min: 1, mean: 2.5, max: 4 },
      { count: 1, mean: -2.5 },
    ],
  });
  expect((await series('topic=out&lastSeconds=60')).points).toMatchObject([{ mean: -2.5 }]);
  expect((await series('topic=big&field=v')).points).toMatchObject([{ mean: 1.7e308 }]);
  expect((await series('topic=big')).points).toEqual([]);
});

test('the quota reaches the device and binds it, and drops on both sides are counted once', async () => {
  const { device, other, quota, texts, send } = await addSite('loud');
  await app.api.put('/tasks/loud/message-quota', { bytesPerHour: 100 });
  const desired = JSON.stringify(await app.api.get('/devices/loud/desired'));
  expect(desired.match(/"messageBytesPerHour":\d+/g)).toEqual(['"messageBytesPerHour":100']);

  const first = batch(
    ['a', 'b', 'c', 'd'].map((text) => entry('loud', text)),
    [{ task: 'loud', count: 7 }],
  );
  await device.publish('data', first);
  await device.publish('data', first);
  await expect.poll(texts).toEqual(['a', 'b', 'c']);
  await device.publish('data', first);
  await send(entry('loud', 'e'), entry(other, 'unaffected'));
  await expect
    .poll(async () => (await rival.get(`/tasks/${other}/messages`)).items)
    .toHaveLength(1);

  const { busiest, lastDay } = await quota();
  expect(lastDay).toEqual({ stored: 3, storedBytes: 99, droppedOnDevices: 7, droppedByServer: 2 });
  expect(busiest.device).toBe('loud');
  expect(busiest.usedBytes).toBeGreaterThan(50);
});

test('a device speaks only for tasks that it runs, or ran a moment ago', async () => {
  const { other, send, texts, quota, refusals } = await addSite('moved');
  const stranger = await addDevice(app, 'stranger', []);
  await stranger.publish('data', batch([entry('moved', 'forged')], [{ task: 'moved', count: 5 }]));
  await stranger.end();
  const [placement] = (await app.api.get('/placements?task=moved')).items;
  await app.api.post(`/placements/${placement.id}/end`);
  await send(entry('moved', 'late'));
  await expect.poll(texts).toEqual(['late']);

  await sql`UPDATE placements SET until = '2025-06-01' WHERE task_id = 'moved'`.execute(app.db);
  await send(entry('moved', 'too late'), entry('nobody', 'x'), entry(other, 'still here'));
  await expect.poll(refusals).toMatchObject([{ cause: 'not_placed', count: 2 }]);
  expect(await texts()).toEqual(['late']);
  expect((await quota()).lastDay).toMatchObject({ stored: 1, droppedOnDevices: 0 });
  expect((await rival.get(`/tasks/${other}/messages`)).items).toHaveLength(1);
});

test('a bad or unstorable batch costs only itself, and staff see nothing of it', async () => {
  const { device, send, texts, refusals } = await addSite('bad');
  await sql`ALTER TABLE messages ADD CHECK (topic <> 'poison')`.execute(app.db);
  await Promise.all([
    send(entry('bad', 'x'.repeat(512))),
    device.publish('data', 'private words'),
    send(entry('bad', 'x'.repeat(513))),
    send(...Array(40).fill(entry('bad', 'x'.repeat(512)))),
    send(entry('bad', 'private words', { topic: 'poison' })),
    send(entry('bad', 'last')),
    device.report(report(1, 1000, { bad: 1 })),
  ]);

  const counts = async () => Object.fromEntries((await refusals()).map((r) => [r.cause, r.count]));
  await expect.poll(counts).toEqual({ malformed: 2, too_large: 1, not_stored: 1 });
  await expect.poll(texts).toEqual(['x'.repeat(512), 'last']);
  expect((await refusals()).map(({ sample }) => sample)).toEqual(['', '', '']);
  expect(JSON.stringify(await refusals())).not.toContain('private');
});

test('reports pass data that is stuck, which stays with the broker until it is committed', async () => {
  const { device, send, texts } = await addSite('stuck');
  const blocker = await openSession(app.config.databaseUrl, () => undefined);
  await blocker.query('BEGIN; LOCK message_batches');
  await send(entry('stuck', 'kept'));
  await device.report(report(1, 1000, { stuck: 1 }));
  await device.report(report(2, 2000, { stuck: 2 }));
  expect(await texts()).toEqual([]);

  const stopped = app.stopApi();
  await expect.poll(() => fetch(`${app.url()}/healthz`).catch(() => 'gone')).toBe('gone');
  // Ends the attempt under way, as a crash would.
  await blocker.query(`
    SELECT pg_cancel_backend(pid) FROM pg_stat_activity
    WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))`);
  await stopped;
  await blocker.end();
  await app.startApi();
  await expect.poll(texts).toEqual(['kept']);
});

test('two ingest processes store each batch once, and number them without a gap', async () => {
  const { device, list } = await addSite('shared');
  const second = await startApi({ ...app.config, roles: ['ingest'] });
  onTestFinished(() => second.stop());
  await expect.poll(async () => (await fetch(`${second.url}/readyz`)).ok).toBe(true);

  const batches = Array.from({ length: 100 }, (_, n) => batch([entry('shared', String(n))]));
  const thrice = batches.flatMap((one) => [one, one, one]);
  await Promise.all(thrice.map((one) => device.publish('data', one)));

  await expect.poll(() => list('limit=1000')).toHaveLength(100);
  const stored = await list('limit=1000');
  expect(new Set(stored.map(({ text }) => text)).size).toBe(100);
  expect(stored[0].number).toBe(100);
});

async function startEndpoint() {
  const receiver = await startReceiver();
  onTestFinished(() => receiver.stop());
  return receiver;
}

test("a tenant's webhook cannot reach a private address, whatever the manufacturer's may", async () => {
  const { send } = await addSite('inward');
  const receiver = await startEndpoint();
  const path = '/tasks/inward/message-webhook';
  expect((await acme.send('PUT', path, { url: receiver.url })).status).toBe(422);

  await acme.put(path, { url: `http://localhost:${receiver.port}/` });
  await send(entry('inward', 'x'));
  await expect
    .poll(async () => (await acme.get(path)).webhook)
    .toMatchObject({ state: 'retrying', lastError: 'The URL does not lead to a public address.' });
  expect(receiver.connections).toBe(0);
  await acme.delete(path);
});

test('a webhook gets the new messages of its own task in order, in signed batches, past a failure', async () => {
  await app.stopApi();
  app.config.tenantWebhooksAllowPrivate = true;
  await app.startApi();
  const { other, send, texts } = await addSite('hooked');
  const [ours, theirs] = [await startEndpoint(), await startEndpoint()];
  const path = '/tasks/hooked/message-webhook';
  await send(entry('hooked', 'from before'));
  await expect.poll(texts).toHaveLength(1);
  const { secret } = await acme.put(path, { url: `${ours.url}?token=in-the-url` });
  await rival.put(`/tasks/${other}/message-webhook`, { url: theirs.url });
  expect((await rival.send('PUT', path, { url: theirs.url })).status).toBe(404);
  expect((await rival.send('DELETE', path)).status).toBe(404);
  const inTheClear = app.db
    .selectFrom('message_webhooks')
    .selectAll()
    .where('secret', 'is not', null);
  expect(await inTheClear.execute()).toEqual([]);
  // As an earlier version left it.
  await sql`UPDATE message_webhooks SET secret = ${secret}, sealed_secret = NULL WHERE task_id = 'hooked'`.execute(
    app.db,
  );
  await sealClearSecrets(app.db, app.authority.secrets);
  expect(await inTheClear.execute()).toEqual([]);

  ours.answer = (response) => response.writeHead(503).end();
  await send(entry('hooked', 'first'), entry(other, 'theirs'));
  const webhook = async () => (await acme.get(path)).webhook;
  await expect.poll(webhook).toMatchObject({ state: 'retrying', waiting: 1 });
  for (let n = 0; n < 8; n++) await send(...Array(64).fill(entry('hooked', 'more')));
  await expect.poll(webhook).toMatchObject({ waiting: 513 });
  ours.answer = (response) => response.end();
  await acme.post(`${path}/retry`);
  await expect.poll(webhook).toMatchObject({ state: 'working', waiting: 0 });

  const [failed, taken] = [ours.requests[0], ours.requests.slice(-3)];
  expect(taken[0].body).toBe(failed.body);
  expect(taken[0].headers['webhook-id']).toBe(failed.headers['webhook-id']);
  const batches = taken.map(({ body, headers }) => new Webhook(secret).verify(body, headers).data);
  expect(batches.map(({ messages }) => messages.length)).toEqual([1, 500, 12]);
  const numbers = batches.flatMap(({ messages }) => messages.map(({ number }) => number));
  expect(numbers).toEqual(Array.from({ length: 513 }, (_, n) => n + 2));
  expect(theirs.events()).toMatchObject([
    { data: { task: other, messages: [{ text: 'theirs' }] } },
  ]);
  expect(JSON.stringify(await app.api.get('/audit'))).not.toMatch(/whsec_|in-the-url/);
});

test("retention removes old messages and a task's surplus", async () => {
  const { other, send, list } = await addSite('kept');
  await send(entry(other, 'old', { ageMs: 31 * 24 * HOUR_MS }), entry(other, 'new'));
  for (let n = 0; n < 16; n++) await send(...Array(64).fill(entry('kept', 'x')));
  await expect.poll(() => list('limit=1')).toMatchObject([{ number: 1024 }]);

  const { messageDays, ...settings } = (await app.api.get('/retention')).settings;
  const changed = await app.api.put('/retention', { ...settings, messagesPerTask: 1000 });
  expect(changed.settings.messageDays).toBe(messageDays);
  expect(await applyRetention(app.db, new Date(), { batchRows: 7 })).toMatchObject({
    messages: 25,
  });
  expect(await list('before=26')).toMatchObject([{ number: 25 }]);
  expect((await rival.get(`/tasks/${other}/messages`)).items).toMatchObject([{ text: 'new' }]);
});
