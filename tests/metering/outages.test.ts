import { Inbox } from '@sublet/api/metering/ingest/inbox';
import { sql } from 'kysely';
import { pino } from 'pino';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { publishReports } from '../support/publisher.ts';
import { addDevice, addTasks, countedTicks, report } from './fixture.ts';

let app;
beforeEach(async () => {
  app = await startApp({ SUBLET_LOG_LEVEL: 'silent' });
  await addTasks(app, 'air');
});
afterEach(() => app.stop());

const isReady = async () => (await fetch(`${app.url()}/readyz`)).ok;

test('50,000 reports that arrive while the API is down are all counted', async () => {
  const devices = Array.from({ length: 50 }, (_, n) => `device-${n}`);
  for (const id of devices) await (await addDevice(app, id, ['air'])).end();
  await app.stopApi();

  // Each in an epoch of its own, so that a later report cannot cover for a lost one.
  const reports = Array.from({ length: 50_000 }, (_, n) => ({
    device: devices[n % devices.length],
    report: report(1, 1000, { air: 3 }, { epoch: `e${n}` }),
  }));
  await publishReports(app.config.mqttUrl, reports);
  await app.startApi();

  await expect.poll(() => countedTicks(app, ''), { timeout: 100_000 }).toBe(150_000);
});

test('the broker delivers a message again until its batch is acknowledged', async () => {
  const filters = { wanted: ['sublet/v1/+/report'], unwanted: [] };
  async function receive(seqToSend) {
    const inbox = new Inbox(app.config.mqttUrl, 'pinned', filters, pino({ level: 'silent' }));
    await expect.poll(() => inbox.isSubscribed).toBe(true);
    await publishReports(app.config.mqttUrl, [{ device: 'd', report: { seq: seqToSend } }]);

    const batches = [];
    const seqs = () => batches.flatMap((b) => b.messages.map((m) => JSON.parse(m.payload).seq));
    while (!seqs().includes(seqToSend)) {
      batches.push(await inbox.nextBatch(AbortSignal.timeout(10_000)));
    }
    return { inbox, batches, seqs: seqs() };
  }

  await (await receive(1)).inbox.close();
  const second = await receive(2);
  expect(second.seqs).toEqual([1, 2]);

  for (const batch of second.batches) batch.acknowledge();
  await publishReports(app.config.mqttUrl, [{ device: 'd', report: { seq: 3 } }]);
  await second.inbox.close();
  const third = await receive(4);
  expect(third.seqs).toEqual([3, 4]);
  await third.inbox.close();
});

test('a report that cannot be committed is neither answered nor lost', async () => {
  const device = await addDevice(app, 'waits', ['air']);
  const answers = [];
  device.client.on('message', (_topic, payload) => answers.push(JSON.parse(payload)));

  // A sequence is not rolled back, so it counts the attempts.
  await sql`
    CREATE SEQUENCE attempts;
    CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql
      AS $$ BEGIN PERFORM nextval('attempts'); RAISE disk_full; END $$;
    CREATE TRIGGER fail BEFORE INSERT ON usage_journal EXECUTE FUNCTION fail()`.execute(app.db);
  await device.publish('report', report(1, 60_000, { air: 70 }, { ack: true }));
  const attempts = async () => (await sql`SELECT last_value FROM attempts`.execute(app.db)).rows[0];
  await expect.poll(async () => Number((await attempts()).last_value)).toBeGreaterThan(1);
  await app.stopApi();
  expect(answers).toEqual([]);

  await sql`DROP TRIGGER fail ON usage_journal`.execute(app.db);
  await app.startApi();
  await expect.poll(() => answers).toEqual([{ epoch: 'e1', seq: 1 }]);
  expect(await countedTicks(app, '')).toBe(70);
});

test('ingest subscribes again when a killed broker has forgotten it', async () => {
  const { connect } = await addDevice(app, 'returns', ['air']);
  await app.broker.kill();
  await expect.poll(isReady).toBe(false);
  await app.broker.start();
  await expect.poll(isReady).toBe(true);

  await (await connect()).report(report(1, 60_000, { air: 70 }));
  expect(await countedTicks(app, '')).toBe(70);
});

test('ingest carries on after losing its database connections', async () => {
  const device = await addDevice(app, 'steady', ['air']);
  await sql`
    SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
    WHERE datname = current_database() AND pid <> pg_backend_pid()`.execute(app.db);
  await device.report(report(1, 60_000, { air: 70 }));
  expect(await countedTicks(app, '')).toBe(70);
});
