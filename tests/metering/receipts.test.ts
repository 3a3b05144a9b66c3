import { X509Certificate } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { startApi } from '@sublet/api/api';
import { storeCertificates } from '@sublet/api/fleet/certificates/certificates';
import { MAX_NEW_EPOCHS_PER_DAY, MAX_RECEIPTS_PER_DAY } from '@sublet/api/metering/rules/limits';
import { startSignedConsumer } from '@sublet/api/metering/signed/consumer';
import { foldJournals } from '@sublet/api/metering/store/rollups';
import { loadAuthority } from '@sublet/api/pki/authority';
import { isSignedBy } from '@sublet/api/pki/rules/statements';
import { announce, startLiveFeed } from '@sublet/api/platform/live';
import { DAY_MS, HOUR_MS } from '@sublet/schemas/durations';
import { receiptStatement } from '@sublet/schemas/mqtt/signed';
import { sql } from 'kysely';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { untilChecked, withReceipts } from '../support/receipts.ts';
import { expectEpochsToSumToDevices } from './by-epoch.ts';
import { addDevice, addTasks, countedTicks, report } from './fixture.ts';

let app;
beforeAll(async () => {
  app = await startApp({ SUBLET_LOG_LEVEL: 'silent' });
  await addTasks(app, 'air', 'noise');
});
afterAll(() => app.stop());

const rowsOf = async (query) => (await query.execute(app.db)).rows;
const minute = (seq, change = {}) => report(seq, seq * 60_000, { air: seq * 100 }, change);
const refusalsOn = async (id) => (await app.api.get(`/devices/${id}/state`)).refusals;

async function receiptsOf(id) {
  await untilChecked(app.db);
  return rowsOf(sql`
    SELECT receipts.*, certificate_pem
    FROM receipts JOIN device_certificates ON serial = certificate_serial
    WHERE receipts.device_id = ${id} ORDER BY epoch, seq, task_id`);
}

test('each task gets a receipt, which can be checked again from what is stored', async () => {
  const device = await addDevice(app, 'signs', ['air', 'noise']);
  await app.api.patch('/tasks/air', { tier: 'priority' });
  const tasks = [
    { task: 'air', tier: 'standard', ticks: 900, slices: 4, preemptions: 1 },
    { task: 'noise', tier: 'standard', ticks: 50 },
    { task: 'air', tier: 'priority', ticks: 70 },
  ];
  const sent = minute(1, { tasks, time: Date.now(), epoch: `"\\, 'e'` });
  await device.report(withReceipts(device, sent, { program: 'ab'.repeat(32) }));

  const stored = await receiptsOf('signs');
  expect(stored.map(({ task_id, tiers }) => [task_id, tiers.length])).toEqual([
    ['air', 2],
    ['noise', 1],
  ]);
  for (const row of stored) {
    const statement = receiptStatement({
      ...row,
      device: row.device_id,
      task: row.task_id,
      time: row.time_ms,
      program: row.program_sha256.toString('hex'),
    });
    const { publicKey } = new X509Certificate(row.certificate_pem);
    expect(isSignedBy(publicKey, statement, row.signature.toString('hex'))).toBe(true);
  }
  expect(await app.api.get('/../../metrics')).toMatch(
    /sublet_receipts_total\{result="stored"\} [1-9][^]*sublet_signed_inbox\{kind="receipts"\} 0/,
  );
});

test("a repeat's receipt is stored once, and an older report's is stored too", async () => {
  const device = await addDevice(app, 'repeats', ['air']);
  await device.report(minute(3));
  for (const seq of [3, 3, 1, 3]) await device.report(withReceipts(device, minute(seq)));

  expect(await receiptsOf('repeats')).toMatchObject([{ seq: '1' }, { seq: '3', time_ms: '0' }]);
  expect(await countedTicks(app, 'device=repeats')).toBe(300);
  expect(await refusalsOn('repeats')).toEqual([]);
});

test('a wrong receipt is refused by itself, and the usage still counts', async () => {
  const device = await addDevice(app, 'faulty', ['air']);
  const other = await addDevice(app, 'neighbour', ['air']);
  const signedFor = (signer, seq) => withReceipts(signer, minute(seq)).receipts;
  const wrong = [
    [{ task: 'air', signature: '01'.repeat(64) }],
    signedFor({ id: 'faulty', credentials: other.credentials }, 2),
    signedFor(other, 3),
    withReceipts(device, minute(4, { tasks: minute(3).tasks })).receipts,
    signedFor(device, 4),
  ];
  for (const [n, receipts] of wrong.entries()) await device.report(minute(n + 1, { receipts }));
  await device.report(withReceipts(device, minute(6), { tasks: ['noise', 'air'] }));
  await device.report(minute(7, { receipts: [{ task: 'air', signature: 'not hex' }] }));

  expect(await receiptsOf('faulty')).toMatchObject([{ task_id: 'air', seq: '6' }]);
  expect(await countedTicks(app, 'device=faulty')).toBe(700);
  expect((await refusalsOn('faulty')).toSorted((a, b) => a.count - b.count)).toMatchObject([
    { cause: 'receipt_without_entry', count: 1, detail: expect.stringContaining('"noise"') },
    { cause: 'receipt_signature', count: 5, sample: expect.stringContaining('standard 500 0 0') },
  ]);
});

test('limits drop the receipts of a refused report, and those past the day alone', async () => {
  const device = await addDevice(app, 'limited', ['air']);
  const setState = (path, value) =>
    sql`
    UPDATE device_states SET state = jsonb_set(state::jsonb, ${[path]}, ${JSON.stringify(value)})
    WHERE device_id = 'limited'`.execute(app.db);
  // The day must not turn between here and the reports.
  const leftMs = DAY_MS - (Date.now() % DAY_MS);
  if (leftMs < 60_000) await sleep(leftMs);
  const day = Math.floor(Date.now() / DAY_MS);
  await device.report(minute(1));
  await setState('newEpochs', { day, count: MAX_NEW_EPOCHS_PER_DAY });
  await setState('signed', { day, receipts: MAX_RECEIPTS_PER_DAY - 1, attestations: 0 });

  await device.publish('report', withReceipts(device, minute(1, { epoch: 'refused' })));
  for (const seq of [2, 3]) await device.report(withReceipts(device, minute(seq)));

  expect(await receiptsOf('limited')).toMatchObject([{ epoch: 'e1', seq: '2' }]);
  expect(await countedTicks(app, 'device=limited')).toBe(300);
  const causes = (await refusalsOn('limited')).map(({ cause }) => cause);
  expect(causes.sort()).toEqual(['too_many_epochs', 'too_many_signatures']);
});

test('a receipt is kept with the certificate of its key, through renewal and rotation', async () => {
  const device = await addDevice(app, 'renewed', ['air']);
  await device.report(withReceipts(device, minute(1)));
  const [{ certificate_serial: first }] = await receiptsOf('renewed');

  const [authority, now] = [await loadAuthority(app.config.pkiDir), new Date()];
  const renewal = { deviceId: 'renewed', now, renewsPem: device.credentials.cert };
  const renewed = await authority.issueDeviceCertificate(renewal);
  await storeCertificates(app.db, [{ ...renewed, deviceId: 'renewed' }], now);
  const rotated = await app.api.post('/devices/renewed/certificates', {});
  await device.report(withReceipts(device, minute(2)));
  await device.report(withReceipts(rotated, minute(3)));
  await untilChecked(app.db);

  await device.end();
  const { ca, cert, key } = rotated.credentials;
  const rekeyed = await device.connect({ ca, cert, key });
  await sql`
    UPDATE device_certificates SET revoked_at = now() - interval '2 days', enforced_at = now()
    WHERE device_id = 'renewed' AND serial <> ${rotated.serial}`.execute(app.db);
  await rekeyed.report(withReceipts(device, minute(4)));

  const serials = (await receiptsOf('renewed')).map((row) => row.certificate_serial);
  expect(serials).toEqual([first, renewed.serial, rotated.serial]);
  expect(await refusalsOn('renewed')).toMatchObject([{ cause: 'receipt_signature', count: 1 }]);
});

test('usage keeps its epoch and last report by month, from holds too', async () => {
  const device = await addDevice(app, 'epochs', ['air']);
  const time = Date.UTC(2025, 2, 1, 1);
  await device.publish('report', report(1, 2 * HOUR_MS, { air: 200, noise: 7 }, { time }));
  await device.publish('report', report(5, 60_000, { air: 30 }, { time, epoch: 'e2' }));
  await device.report(report(2, 3 * HOUR_MS, { air: 250, noise: 7 }, { time: time + HOUR_MS }));
  await foldJournals(app.db);
  await device.report(report(3, 4 * HOUR_MS, { air: 251 }, { time: time + 2 * HOUR_MS }));
  await app.api.post('/holds/review', {
    decision: 'accept',
    cause: 'not_placed',
    device: 'epochs',
  });
  await expectEpochsToSumToDevices(app.db);
  await foldJournals(app.db);

  const rows = await rowsOf(sql`
    SELECT concat_ws(' ', task_id, month, epoch, ticks, seq) AS text FROM usage_by_epoch
    WHERE device_id = 'epochs' ORDER BY 1`);
  expect(rows.map(({ text }) => text)).toEqual([
    'air 2025-02-01 e1 100 1',
    'air 2025-03-01 e1 151 3',
    'air 2025-03-01 e2 30 5',
    'noise 2025-02-01 e1 2 3',
    'noise 2025-03-01 e1 5 3',
  ]);
});

describe('while no process has the jobs role', () => {
  let ingest;
  let device;
  beforeAll(async () => {
    device = await addDevice(app, 'waits', ['air']);
    await app.stopApi();
    ingest = await startApi({ ...app.config, roles: ['ingest'] });
  });
  afterAll(() => ingest.stop());

  test('two consumers take rows once and in order, around those that fail', async () => {
    const taken = [];
    const consumer = {
      kind: 'attestation',
      name: 'Testing',
      async handle(trx, rows) {
        const numbers = rows.map(({ body }) => body.desiredVersion);
        await sql`INSERT INTO handled SELECT unnest(${numbers}::int[])`.execute(trx);
        if (numbers.includes(7)) throw new Error('A fault in the handler');
        return numbers;
      },
      onCommitted: (numbers) => taken.push(...numbers),
    };
    await sql`CREATE TABLE handled (number int CHECK (number <> 300))`.execute(app.db);
    for (const running of [1, 2].map(() => startSignedConsumer(ingest.services, consumer))) {
      onTestFinished(running.stop);
    }
    await sql`
      INSERT INTO signed_inbox (kind, device_id, received_at, body)
      SELECT 'attestation', 'waits', now() - CASE n WHEN 300 THEN interval '1 year' ELSE '0' END,
        json_build_object('desiredVersion', n)
      FROM generate_series(1, 450) AS n`.execute(app.db);
    await announce(app.db, ['signed']);

    const good = Array.from({ length: 450 }, (_, n) => n + 1).filter((n) => n !== 7 && n !== 300);
    await expect.poll(() => taken).toEqual(good);
    expect(await rowsOf(sql`TABLE handled`)).toHaveLength(good.length);
    expect(await rowsOf(sql`SELECT cause FROM refusals WHERE device_id = 'waits'`)).toEqual([
      { cause: 'not_stored' },
    ]);
    expect(await rowsOf(sql`DELETE FROM signed_inbox RETURNING body, retry_at`)).toEqual([
      { body: { desiredVersion: 7 }, retry_at: expect.any(Date) },
    ]);
  });

  test('what is signed waits in the inbox, and is checked after a restart', async () => {
    const hash = 'ab'.repeat(32);
    const attestation = {
      nonce: '0'.repeat(32),
      digest: hash,
      imageBytes: 1,
      imageSha256: hash,
      programs: [],
      signature: hash + hash,
    };
    await device.report(withReceipts(device, minute(1, { attestation, desiredVersion: 4 })));
    expect(await rowsOf(sql`SELECT kind, body FROM signed_inbox ORDER BY id`)).toMatchObject([
      { kind: 'receipts', body: { epoch: 'e1', seq: 1 } },
      { kind: 'attestation', body: { attestation, desiredVersion: 4 } },
    ]);
    await sql`DELETE FROM signed_inbox WHERE kind = 'attestation'`.execute(app.db);

    await ingest.stop();
    const [live, topics] = [startLiveFeed(app.config.databaseUrl, ingest.services.log), []];
    onTestFinished(live.stop);
    live.subscribe((topic) => topics.push(topic));
    // A feed begins by naming every topic.
    await expect.poll(() => topics.splice(0)).toContain('receipts');

    await app.startApi();
    await expect.poll(() => topics).toContain('receipts');
    expect(await receiptsOf('waits')).toMatchObject([{ seq: '1' }]);
  });
});
