import { startApi } from '@sublet/api/api';
import { sessionLock } from '@sublet/api/metering/ingest/claims';
import { Inbox } from '@sublet/api/metering/ingest/inbox';
import { filtersFor } from '@sublet/api/metering/rules/filters';
import { openSession } from '@sublet/api/platform/database';
import { sql } from 'kysely';
import { pino } from 'pino';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { publishReports } from '../support/publisher.ts';
import { addDevice, addTasks, countedTicks, report } from './fixture.ts';

const TOKEN = 'a-token-for-scraping-in-tests';

let app;
beforeAll(async () => {
  app = await startApp({ SUBLET_LOG_LEVEL: 'silent', SUBLET_METRICS_TOKEN: TOKEN });
  await addTasks(app, 'air');
});
afterAll(() => app.stop());

async function sessionNumbers() {
  const { rows } = await sql`SELECT number FROM ingest_sessions ORDER BY 1`.execute(app.db);
  return rows.map(({ number }) => number);
}

async function messagesTakenBy(url) {
  const response = await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${TOKEN}` } });
  return Number(/^sublet_ingest_messages_total (\d+)/m.exec(await response.text())[1]);
}

let epochs = 0;
/** Each in an epoch of its own, so that a later report cannot cover for a lost one. */
function sendSingleTicks(device, count) {
  const reports = Array.from({ length: count }, () => ({
    device,
    report: report(1, 1000, { air: 1 }, { epoch: `e${epochs++}` }),
  }));
  return publishReports(app.config.mqttUrl, reports);
}

/** Resolves once the two processes each take one of two reports. */
async function untilSharing(urls, device) {
  let sent = 0;
  await expect
    .poll(async () => {
      const before = await Promise.all(urls.map(messagesTakenBy));
      await sendSingleTicks(device, 2);
      sent += 2;
      await expect.poll(() => countedTicks(app, `device=${device}`)).toBe(sent);
      const after = await Promise.all(urls.map(messagesTakenBy));
      return after.map((count, n) => count - before[n]);
    })
    .toEqual([1, 1]);
}

test('two processes share the reports, and the second carries on alone', async () => {
  await (await addDevice(app, 'shared', ['air'])).end();
  const device = await addDevice(app, 'sleeper', ['air']);
  const second = await startApi({ ...app.config, roles: ['http', 'ingest'] });
  await untilSharing([app.url(), second.url], 'shared');

  // As they arrive when the report overtakes the birth.
  const asleep = { sleeping: true, nextReportMs: 600_000 };
  await device.report(report(1, 60_000, { air: 70 }, asleep));
  const takenBefore = await messagesTakenBy(app.url());
  await device.publish('status', { state: 'online', connection: 'c2' });
  await device.publish('status', { state: 'offline', connection: 'c2' });
  await expect.poll(() => messagesTakenBy(app.url())).toBe(takenBefore + 2);
  expect(await app.api.get('/devices/sleeper')).toMatchObject({ presence: 'sleeping' });

  await app.stopApi();
  await sendSingleTicks('sleeper', 100);
  await expect.poll(sessionNumbers).toEqual([0]);
  await device.report(report(2, 120_000, { air: 90 }));
  await second.stop();

  await app.startApi();
  await expect.poll(() => countedTicks(app, 'device=sleeper')).toBe(190);
});

test('what waits in the session of a process that died is counted, and the session ends', async () => {
  await (await addDevice(app, 'orphaned', ['air'])).end();
  const claim = await openSession(app.config.databaseUrl, () => undefined);
  await claim.query('SELECT pg_advisory_lock(hashtext($1))', [sessionLock(1)]);
  await claim.query('INSERT INTO ingest_sessions VALUES (1)');
  const { rows } = await claim.query('SELECT name FROM ingest_group');
  const filters = filtersFor(
    { number: 1, isRetiring: false },
    { group: rows[0].name, isShared: true },
  );
  const dying = new Inbox(app.config, 'ingest-1', filters, pino({ level: 'silent' }));
  await expect.poll(() => dying.isSubscribed).toBe(true);

  // Until the living process has joined the group, it takes every report as well.
  let sent = 0;
  await expect
    .poll(async () => {
      await sendSingleTicks('orphaned', 2);
      sent += 2;
      return sent - dying.openMessages;
    })
    .toBeGreaterThan(5);
  await dying.close();
  await sendSingleTicks('orphaned', 100);
  sent += 100;
  await expect.poll(() => countedTicks(app, 'device=orphaned')).toBeGreaterThanOrEqual(50);
  expect(await countedTicks(app, 'device=orphaned')).toBeLessThan(sent);

  await claim.end();
  await expect.poll(() => countedTicks(app, 'device=orphaned')).toBe(sent);
  await expect.poll(sessionNumbers).toEqual([0]);
  await sendSingleTicks('orphaned', 10);
  await expect.poll(() => countedTicks(app, 'device=orphaned')).toBe(sent + 10);
});
