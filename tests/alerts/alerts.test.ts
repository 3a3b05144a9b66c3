import { evaluateAlerts, evaluateBudgetAlerts } from '@sublet/api/alerts/evaluate';
import { watchIngest } from '@sublet/api/alerts/watch-ingest';
import { enforceBudgets } from '@sublet/api/control/budgets/enforce';
import { connectBroker } from '@sublet/api/platform/broker';
import { startJobRunner } from '@sublet/api/platform/jobs/runner';
import { mailTask } from '@sublet/api/platform/mail/deliver';
import { webhookTasks } from '@sublet/api/webhooks/deliver';
import { sql } from 'kysely';
import { pino } from 'pino';
import { afterEach, beforeEach, expect, onTestFinished, test } from 'vitest';
import { addLease } from '../billing/lease.ts';
import { addDevice, addTasks, report } from '../metering/fixture.ts';
import { startApp } from '../support/app.ts';
import { startSmtp } from '../support/smtp.ts';
import { startReceiver } from './receiver.ts';

const log = pino({ level: 'silent' });

let app, smtp, receiver, runner, startMs;

beforeEach(async () => {
  [smtp, receiver] = await Promise.all([startSmtp(), startReceiver()]);
  // Without the jobs role, so that the real clock evaluates nothing.
  app = await startApp({
    ...smtp.settings,
    SUBLET_ROLES: 'http,ingest',
    SUBLET_WEBHOOKS_ALLOW_PRIVATE: 'true',
  });
  runner = startJobRunner({ ...app, log }, [mailTask(app, {}), ...webhookTasks(app)]);
  await app.api.put('/alert-settings', { recipients: ['ops@example.test'] });
  startMs = Date.now();
});
afterEach(async () => {
  await runner.stop();
  await app.stop();
  await Promise.all([smtp.stop(), receiver.stop()]);
});

const at = (minute) => new Date(startMs + minute * 60_000);
const alerts = async (state = 'open') => (await app.api.get(`/alerts?state=${state}`)).items;
const titles = async () => (await alerts()).map(({ title }) => title).sort();

async function mailed() {
  const rows = await app.db
    .selectFrom('mail_outbox')
    .select('subject')
    .orderBy('position')
    .execute();
  return rows.map(({ subject }) => subject);
}

/** Twice at once at each minute, with ingest keeping up. */
async function evaluateAt(...minutes) {
  for (const now of minutes.map(at)) {
    const ingest = { committedAt: now, watchedSince: now, droppedAt: null };
    await Promise.all([1, 2].map(() => evaluateAlerts(app, ingest, now)));
  }
}

test('1,000 devices going dark are one alert, one mail and one event, and resolve', async () => {
  await app.api.post('/webhooks', {
    url: receiver.url,
    events: ['alert.opened', 'alert.resolved'],
  });
  await sql`
    WITH added AS (
      INSERT INTO devices (id, fleet_id)
      SELECT 'd' || n, 'default' FROM generate_series(1000, 1999) AS n RETURNING id
    )
    INSERT INTO device_states (device_id, presence, overdue_at)
    SELECT id, 'online', ${at(-1)} FROM added`.execute(app.db);

  await evaluateAt(0);
  expect(await alerts()).toEqual([]);
  await evaluateAt(1, 2, 30);
  const devices = ['d1000', 'd1001', 'd1002', 'd1003', 'd1004'];
  expect(await alerts()).toMatchObject([{ kind: 'device_overdue', count: 1000, devices }]);
  await expect.poll(() => smtp.received).toMatchObject([{ envelope: ['ops@example.test'] }]);
  expect(smtp.received[0].text).toMatch(/d1004 and 995 more[^]*\/devices\?presence=offline/);

  await app.db
    .updateTable('device_states')
    .set({ overdue_at: at(99) })
    .execute();
  await evaluateAt(31, 36, 37);
  expect(await alerts()).toEqual([]);
  expect(await alerts('resolved')).toMatchObject([{ resolvedAt: at(36).toISOString() }]);
  expect(await mailed()).toEqual([
    'Alert: 1,000 devices overdue',
    'Resolved: 1,000 devices overdue',
  ]);
  await expect.poll(receiver.events).toMatchObject([
    { type: 'alert.opened', data: { count: 1000 } },
    { type: 'alert.resolved', data: { state: 'resolved' } },
  ]);
});

test('a sleeper whose will fires raises nothing until it oversleeps; a lost device does', async () => {
  const barrier = await addDevice(app, 'barrier', []);
  async function dropOff(id, change) {
    const device = await addDevice(app, id, []);
    await device.publish('status', { state: 'online', connection: 'c1' });
    await device.report(report(1, 1000, {}, { nextReportMs: 600_000, ...change }));
    await device.publish('status', { state: 'offline', connection: 'c1' });
    await device.end();
  }
  await dropOff('sleeper', { sleeping: true });
  await dropOff('lost', {});
  await barrier.report(report(1, 1000, {}));
  await barrier.end();

  await evaluateAt(3, 5, 10);
  expect(await alerts()).toMatchObject([{ devices: ['lost'] }]);
  await evaluateAt(20);
  expect(await alerts()).toMatchObject([{ devices: ['lost', 'sleeper'] }]);
});

test('crashes, holds, clocks, certificates and refusals are each found', async () => {
  await addTasks(app, 'banned', 'looping', 'once');
  const device = await addDevice(app, 'roof', ['banned', 'looping', 'once']);
  const crashed = ['looping', 'looping', 'looping', 'once'];
  const events = crashed.map((task, id) => ({ id, kind: 'crash', task }));
  const banned = [{ task: 'banned', cause: 'crash' }];
  await device.report(report(1, 60_000, { stray: 10 }, { time: 1000, events, banned }));
  await device.end();

  for (const id of ['ageing', 'renewed']) await app.api.post('/devices', { id });
  await app.db
    .updateTable('device_certificates')
    .set({ expires_at: at(29 * 24 * 60) })
    .where('device_id', '!=', 'roof')
    .execute();
  await app.api.post('/devices/renewed/certificates');
  const refusal = { count: 1, detail: '', sample: '' };
  await app.db
    .insertInto('refusals')
    .values([
      { ...refusal, device_id: 'roof', cause: 'too_many_epochs' },
      { ...refusal, device_id: 'renewed', cause: 'malformed' },
    ])
    .execute();

  await evaluateAt(0, 5);
  expect(await titles()).toEqual([
    'Certificate expiring on 1 device',
    'Reports refused from 1 device',
    'Usage held on 1 device',
    'Wrong clock on 1 device',
    'banned is crashing on 1 device',
    'looping is crashing on 1 device',
  ]);

  await app.api.post('/devices/ageing/certificates');
  await app.api.post('/devices/roof/archive');
  await evaluateAt(6, 11);
  expect(await titles()).toEqual([]);
});

test('a flood of trusted calls is no crash loop, and its ban can be cleared', async () => {
  await addTasks(app, 'banned', 'served');
  const device = await addDevice(app, 'roof', ['banned', 'served']);
  const events = [1, 2, 3].map((id) => ({ id, kind: 'crash', task: 'served', trap: 'call_flood' }));
  const banned = [{ task: 'banned', cause: 'call_flood' }];
  await device.report(report(1, 60_000, {}, { events, banned, nextReportMs: 3_600_000 }));

  await evaluateAt(0);
  expect(await titles()).toEqual([
    'banned flooded a trusted service on 1 device',
    'served flooded a trusted service on 1 device',
  ]);

  await app.api.post('/automatic-bans/clear', { task: 'banned' });
  expect((await app.api.get('/automatic-bans')).items).toMatchObject([
    { task: 'banned', cause: 'call_flood', clearing: true },
  ]);
  await device.report(report(2, 61_000, {}, { banned: [], nextReportMs: 3_600_000 }));
  await evaluateAt(16, 21);
  expect(await titles()).toEqual([]);
  await device.end();
});

test('an alert is acknowledged, and its silence covers its return', async () => {
  await app.api.post('/devices', { id: 'ageing' });
  const expireAt = (minute) =>
    app.db
      .updateTable('device_certificates')
      .set({ expires_at: at(minute) })
      .execute();
  await expireAt(0);
  await evaluateAt(0);
  const [{ id }] = await alerts();
  expect((await app.api.post(`/alerts/${id}/acknowledge`)).acknowledgedBy).toContain('@');
  await expect(app.api.put(`/alerts/${id}/silence`, { minutes: 0 })).rejects.toThrow('minutes');
  await app.api.put(`/alerts/${id}/silence`, { minutes: 60 });

  await expireAt(1_000_000);
  await evaluateAt(1, 2);
  await expect(app.api.post(`/alerts/${id}/acknowledge`)).rejects.toThrow('resolved itself');
  await expireAt(0);
  await evaluateAt(3, 59);
  expect(await alerts()).toMatchObject([
    { acknowledgedAt: null, silencedUntil: expect.any(String) },
  ]);
  expect(await mailed()).toHaveLength(1);

  await evaluateAt(65);
  expect(await mailed()).toHaveLength(2);
});

test('a budget alerts when reached, says when it acts, and resolves when it rises', async () => {
  await addLease(app, { tenant: 'acme', stackBytes: 3000 * 1024, since: ['2025-05-01T00:00:00Z'] });
  const now = new Date('2025-06-20T00:00:00Z');
  async function withBudget(monthlyBudget, action) {
    await app.api.put('/tenants/acme/billing/budget', { monthlyBudget, action });
    await enforceBudgets(app.db, now);
    await evaluateBudgetAlerts(app, now);
    await evaluateBudgetAlerts(app, new Date(now.getTime() + 60_000));
    return alerts();
  }

  expect(await withBudget('100.00', 'warn')).toEqual([]);
  expect(await withBudget('5.00', 'warn')).toMatchObject([
    { subject: 'acme', detail: 'Its tasks run on.' },
  ]);
  expect(await withBudget('5.00', 'stop')).toMatchObject([{ detail: 'Its tasks are stopped.' }]);
  expect(await withBudget('100.00', 'stop')).toEqual([]);
});

test('a quiet fleet answers the probe; ingest that cannot commit is a stall, and hides overdue devices', async () => {
  const broker = connectBroker(app.config.mqttUrl, log);
  onTestFinished(() => broker.stop());
  await expect.poll(() => broker.client.connected).toBe(true);
  const watch = (now) => watchIngest({ db: app.db, broker }, at(-10), now);
  const committedMs = async () => (await watch(new Date())).committedAt?.getTime() ?? 0;

  await expect.poll(committedMs).toBeGreaterThanOrEqual(startMs);
  await evaluateAlerts(app, await watch(at(0)), at(0));
  expect(await app.db.selectFrom('alerts').selectAll().execute()).toEqual([]);

  const device = await addDevice(app, 'roof', []);
  await device.report(report(1, 1000, {}));
  await device.end();
  await app.db
    .updateTable('device_states')
    .set({ overdue_at: at(-1) })
    .execute();
  await app.db.transaction().execute(async (trx) => {
    await sql`LOCK refusals IN EXCLUSIVE MODE`.execute(trx);
    for (const now of [2, 3, 9].map(at)) await evaluateAlerts(app, await watch(now), now);
    expect(await titles()).toEqual(['Ingest is stalled']);
  });

  await evaluateAt(10, 12, 13);
  expect(await titles()).toEqual(['1 device overdue']);
});

test("a rise in the broker's dropped messages is a stall, but an old count is not", async () => {
  async function withDropped(messages, minute, connected = true) {
    const broker = { client: { connected }, droppedMessages: () => messages };
    const now = at(minute);
    await evaluateAlerts(app, await watchIngest({ db: app.db, broker }, now, now), now);
  }
  await withDropped(5, 0);
  await withDropped(5, 0.5);
  expect(await alerts()).toMatchObject([{ detail: expect.stringContaining('dropping') }]);

  await withDropped(0, 2);
  await withDropped(5, 4);
  expect(await alerts()).toEqual([]);

  // A process that is cut off from the broker has a stale count.
  await withDropped(3, 5, false);
  await withDropped(3, 5.5, false);
  expect(await alerts()).toEqual([]);
});
