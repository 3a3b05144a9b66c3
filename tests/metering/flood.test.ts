import { evaluateAlerts } from '@sublet/api/alerts/evaluate';
import { FloodGuard } from '@sublet/api/metering/flood/guard';
import { BURST_MESSAGES } from '@sublet/api/metering/rules/flood';
import { HOUR_MS } from '@sublet/schemas/durations';
import { deviceTopic } from '@sublet/schemas/mqtt/topics';
import { sql } from 'kysely';
import { pino } from 'pino';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type App, startApp } from '../support/app.ts';
import { floodUntilCutOff } from '../support/flooder.ts';
import { addDevice, addTasks, countedTicks, report } from './fixture.ts';

let app: App;
beforeAll(async () => {
  app = await startApp();
  await addTasks(app, 'air');
});
afterAll(() => app.stop());

const suspensionOf = async (id) => (await app.api.get(`/devices/${id}/state`)).suspension;
const untilSuspended = (id) =>
  expect.poll(() => suspensionOf(id)).toMatchObject({ state: 'suspended' });
const minutesOf = ({ startedAt, endsAt }) => (Date.parse(endsAt) - Date.parse(startedAt)) / 60_000;
const nth = (seq) => report(seq, seq * 10, { air: seq * 3 });

async function timelineOf(id) {
  const { items } = await app.api.get(`/devices/${id}/timeline?limit=50`);
  return items.map(({ kind }) => kind).filter((kind) => kind.includes('suspen'));
}

test('a flooder is cut off and refused while others carry on, then let back and billed exactly', async () => {
  const honest = await addDevice(app, 'honest', ['air']);
  const flooder = await addDevice(app, 'flooder', ['air']);

  let isCutOff = false;
  const flood = floodUntilCutOff(flooder.client, deviceTopic('flooder', 'report'), nth);
  void flood.finally(() => (isCutOff = true));
  let honestSeq = 0;
  while (!isCutOff) await honest.report(nth(++honestSeq));
  const { sent, confirmed } = await flood;

  await untilSuspended('flooder');
  // However slowly the rest runs.
  await sql`UPDATE device_suspensions SET ends_at = now() + interval '1 hour'`.execute(app.db);
  await expect(flooder.connect()).rejects.toThrow();
  await honest.report(nth(++honestSeq));
  expect(await countedTicks(app, 'device=honest')).toBe(honestSeq * 3);
  expect(await suspensionOf('honest')).toBeNull();
  // Though its surplus was thinned, all that the broker took from it is counted.
  expect(confirmed).toBeGreaterThan(BURST_MESSAGES);
  await expect
    .poll(() => countedTicks(app, 'device=flooder'))
    .toBeGreaterThanOrEqual(confirmed * 3);

  const now = new Date();
  const signs = { committedAt: now, droppedAt: null, watchedSince: now, isBrokerConnected: true };
  await evaluateAlerts(app, signs, now);
  expect((await app.api.get('/alerts?kind=device_flooding')).items).toMatchObject([
    { state: 'open', devices: ['flooder'], link: '/devices/flooder' },
  ]);

  expect(await app.api.post('/devices/flooder/suspension/lift')).toMatchObject({
    state: 'ending',
    channel: 'report',
  });
  await expect.poll(() => suspensionOf('flooder')).toBeNull();
  const back = await flooder.connect();
  await back.report(nth(sent + 1));
  expect(await countedTicks(app, 'device=flooder')).toBe((sent + 1) * 3);
  expect((await app.api.get('/holds')).items).toEqual([]);
  expect(await timelineOf('flooder')).toEqual([
    'suspension_ended',
    'device.lift_suspension',
    'suspended',
  ]);
  await Promise.all([back.end(), honest.end()]);
});

test('floods of status and fetch count too, the second lasts twice as long, and time ends it', async () => {
  const device = await addDevice(app, 'chatty', []);
  const birth = (n) => ({ state: 'online', connection: `${n}` });
  await floodUntilCutOff(device.client, deviceTopic('chatty', 'status'), birth);
  await untilSuspended('chatty');
  const first = await suspensionOf('chatty');
  expect([first.channel, minutesOf(first)]).toEqual(['status', 1]);

  // A later report's ack shows that nothing of the flood is still on its way.
  const witness = await addDevice(app, 'witness', ['air']);
  await witness.report(nth(1));
  await witness.end();
  await sql`UPDATE device_suspensions SET ends_at = now()`.execute(app.db);
  await expect.poll(() => suspensionOf('chatty')).toBeNull();

  const back = await device.connect();
  await floodUntilCutOff(back.client, deviceTopic('chatty', 'fetch'), () => ({}));
  await untilSuspended('chatty');
  const second = await suspensionOf('chatty');
  expect([second.channel, minutesOf(second)]).toEqual(['fetch', 2]);

  // What is revoked meanwhile stays revoked.
  await app.api.post('/devices/chatty/revoke');
  await app.api.post('/devices/chatty/suspension/lift');
  await expect.poll(() => suspensionOf('chatty')).toBeNull();
  await expect(device.connect()).rejects.toThrow();
});

test('only a suspension can be lifted', async () => {
  await app.api.post('/devices', { id: 'calm' });
  expect((await app.api.send('POST', '/devices/calm/suspension/lift', {})).status).toBe(409);
  expect((await app.api.send('POST', '/devices/nobody/suspension/lift', {})).status).toBe(404);
});

test('after a restart, the backlog of a long outage is no flood', async () => {
  await app.api.post('/devices', { id: 'patient' });
  await app.stopApi();
  const payload = JSON.stringify(nth(1));
  const backlog = Array.from({ length: 12 * 3600 }, () => ({
    deviceId: 'patient',
    channel: 'report',
    payload,
    sizeBytes: payload.length,
    receivedAtMs: Date.now(),
  }));

  async function admittedAfter(outageMs) {
    const caughtUpAt = new Date(Date.now() - outageMs);
    await sql`UPDATE ingest_horizon SET caught_up_at = ${caughtUpAt}`.execute(app.db);
    const guard = new FloodGuard({ db: app.db, log: pino({ level: 'silent' }) });
    const first = await guard.admit(backlog.slice(0, 100));
    guard.caughtUp();
    return first.length + (await guard.admit(backlog.slice(100))).length;
  }

  expect(await admittedAfter(12 * HOUR_MS)).toBe(backlog.length);
  expect(await admittedAfter(0)).toBeLessThan(backlog.length);
});
