import { foldJournals } from '@sublet/api/metering/store/rollups';
import { applyRetention, startRetention } from '@sublet/api/operations/retention/job';
import { createLog } from '@sublet/api/platform/log';
import { openDatabase } from '@sublet/api/platform/database';
import { migrateJobQueue } from '@sublet/api/platform/jobs/runner';
import { migrate } from '@sublet/api/platform/migrate';
import { DAY_MS } from '@sublet/schemas/durations';
import { addMonths, monthOf } from '@sublet/schemas/months';
import { sql } from 'kysely';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { addLease } from '../billing/lease.ts';
import { startApp } from '../support/app.ts';
import { newDatabase } from '../support/databases.ts';
import { asTenant } from '../support/people.ts';

const [first, second, third] = [-8, -7, -6].map((n) => addMonths(monthOf(new Date()), n));
const at = (month, day) => `${month}-${day}T00:00:00.000Z`;

let app, lease, settings;
beforeAll(async () => {
  app = await startApp();
  lease = await addLease(app, {
    tenant: 'acme',
    tier: 'deadline',
    stackBytes: 102_400,
    since: [at(first, '01'), at(first, '01')],
  });
  await lease.run(400_000_007, at(first, '25'), { hours: 480 });
  await lease.run(90_000_001, at(first, '12'), { hours: 72, device: 1 });
  await lease.run(300_000_003, at(second, '20'));
  const { settings: defaults } = await app.api.get('/retention');
  settings = { ...defaults, deviceUsageDays: 62, eventsPerDevice: 100 };
  await app.api.put('/retention', settings);
});
afterAll(() => app.stop());

async function apply(now = new Date()) {
  await foldJournals(app.db);
  return applyRetention(app.db, now, { batchRows: 7 });
}

const rowsOf = async (statement) => (await sql.raw(statement).execute(app.db)).rows;
const heldBy = async () => (await app.api.get('/retention')).deviceUsageHeldBy;
const inFirst = `from=${at(first, '01')}&to=${at(second, '01')}`;

/** Every usage line, opened to its tasks, their devices and their days. */
async function opened(path, lines, query = '') {
  async function open(keys, levels) {
    const { items, quantity, amount } = await app.api.get(`${path}/breakdown?${query}&${keys}`);
    const [level, ...deeper] = levels;
    if (!level) return { quantity, amount, items };
    const parts = items.map(({ key }) => open(`${keys}&${level}=${key}`, deeper));
    return { quantity, amount, items, parts: await Promise.all(parts) };
  }
  const usage = lines.filter(({ kind }) => kind === 'usage');
  return Promise.all(usage.map(({ id }) => open(`line=${id}`, ['task', 'device'])));
}

async function openedInvoice({ id }) {
  return opened(`/invoices/${id}`, (await app.api.get(`/invoices/${id}`)).document.lines);
}

async function openedDraft(month) {
  return opened('/tenants/acme/bill', (await lease.bill(month)).lines, `month=${month}`);
}

const ticksOverDays = ({ parts }) =>
  parts
    .flatMap((task) => task.parts.flatMap((device) => device.items))
    .reduce((sum, day) => sum + Number(day.quantity), 0);

test('settings have limits, and a change waits an hour', async () => {
  const refused = await app.api.send('PUT', '/retention', { ...settings, deviceUsageDays: 61 });
  expect(refused.body.detail).toBe('deviceUsageDays: must be a whole number from 62 to 36600');
  const { nextRunAt } = await app.api.put('/retention', settings);
  expect(Date.parse(nextRunAt)).toBeGreaterThan(Date.now() + 50 * 60_000);
});

test('invoices open as before, and can be corrected, voided and made again', async () => {
  const counting = () => rowsOf('SELECT * FROM epochs ORDER BY 1, 2');
  const [epochs, totals] = [await counting(), await app.api.get(`/usage?${inFirst}`)];
  expect(await apply()).toMatchObject({ deviceUsage: 0 });
  expect(await heldBy()).toEqual({ cause: 'not_invoiced', tenant: 'acme', month: first });

  const invoice = await lease.finalise(first);
  const before = await openedInvoice(invoice);
  expect(ticksOverDays(before[0])).toBe(490_000_008);
  const dispute = await (
    await asTenant(app, 'acme')
  ).post(`/invoices/${invoice.id}/disputes`, {
    line: (await app.api.get(`/invoices/${invoice.id}`)).document.lines[0].id,
    message: 'Please check.',
  });
  expect(await apply()).toMatchObject({ deviceUsage: 0 });
  expect(await heldBy()).toMatchObject({ cause: 'disputed', month: first });

  await app.api.post(`/disputes/${dispute.id}/answer`, { reply: 'It is right.' });
  const draft = await openedDraft(second);
  await apply();
  for (const table of ['usage_folded', 'activity_folded']) {
    const [{ month }] = await rowsOf(`SELECT to_char(min(day), 'YYYY-MM') AS month FROM ${table}`);
    expect(month).toBe(second);
    const chunks = `SELECT show_chunks('${table}', older_than => '${second}-01'::date)`;
    expect(await rowsOf(chunks)).toEqual([]);
  }
  expect(await openedInvoice(invoice)).toEqual(before);
  expect(await openedDraft(second)).toEqual(draft);
  expect(await app.api.get(`/usage?${inFirst}`)).toEqual(totals);
  expect(await counting()).toEqual(epochs);

  await app.api.post(`/invoices/${invoice.id}/void`, { reason: 'Wrong address.' });
  expect(await openedDraft(first)).toEqual(before);
  const again = await lease.finalise(first);
  expect(again.total).toBe(invoice.total);
  expect(await openedInvoice(again)).toEqual(before);

  // Late usage on days that are already archived, itself archived before it is billed.
  await lease.run(8_000_000, at(first, '12'), { hours: 48, device: 1 });
  expect((await apply()).deviceUsage).toBeGreaterThan(0);
  const correction = (await openedInvoice(await lease.finalise(second))).at(-1);
  expect(correction).toMatchObject({ quantity: '8000000', amount: '0.20' });
  expect(correction.parts[0].items).toMatchObject([{ key: 'acme-1' }]);
  expect(ticksOverDays(correction)).toBe(8_000_000);
});

test('a range that reaches before what is kept says so', async () => {
  const keptFrom = at(second, '01');
  for (const path of ['/usage?groupBy=device', '/usage?device=acme-0', '/activity?device=acme-0']) {
    expect(await app.api.get(`${path}&${inFirst}`)).toMatchObject({ keptFrom });
    const later = await app.api.get(`${path}&from=${keptFrom}&to=${at(third, '01')}`);
    expect(later).not.toHaveProperty('keptFrom');
  }
  const file = await app.api.send('GET', `/usage/export?groupBy=device&${inFirst}`);
  expect(file.body.detail).toBe(`from: usage by device is kept only from ${keptFrom}`);
});

test("a device keeps its newest events, and takes no other's room", async () => {
  for (const id of ['noisy', 'quiet']) await app.api.post('/devices', { id });
  await rowsOf(`
    INSERT INTO device_events (device_id, at, kind, message)
    SELECT 'noisy', date_trunc('hour', now()) - n * interval '1 minute', 'event', n::text
    FROM generate_series(1, 130) AS n
    UNION ALL VALUES ('quiet', now() - interval '179 days', 'event', 'kept'),
      ('quiet', now() - interval '181 days', 'event', 'old')`);
  await apply();

  async function timeline(id) {
    const { items, keptFrom } = await app.api.get(`/devices/${id}/timeline?limit=1000`);
    const events = items.filter(({ kind }) => kind === 'event');
    expect(keptFrom <= events.at(-1).at).toBe(true);
    return events.map(({ message }) => message);
  }
  expect(await timeline('noisy')).toEqual(Array.from({ length: 100 }, (_, n) => String(n + 1)));
  expect(await timeline('quiet')).toEqual(['kept']);
});

test('other records go at their own age, unless they are still in use', async () => {
  await app.stopApi();
  await rowsOf(`
    TRUNCATE refusals, alerts;
    INSERT INTO refusals VALUES ('noisy', 'malformed', 1, now(), '', '');
    INSERT INTO alerts (kind, subject, title, detail, count, devices, first_seen_at,
      baseline_count, peak_count, peak_title, resolved_at)
    SELECT 'held', '', '', '', 1, '{}', now(), 1, 1, '', unnest(ARRAY[now(), NULL]);
    SELECT graphile_worker.permanently_fail_jobs(ARRAY[(graphile_worker.add_job('dead')).id]);
    SELECT graphile_worker.add_job('alive')`);
  const after = (days) => apply(new Date(Date.now() + days * DAY_MS));

  expect(await after(29)).toMatchObject({ failedJobs: 0, processes: 1 });
  expect(await after(89)).toMatchObject({ failedJobs: 1, refusals: 0 });
  expect(await after(399)).toMatchObject({ refusals: 1, alerts: 0 });
  expect(await after(3659)).toMatchObject({ alerts: 1, auditEntries: 0 });
  expect((await after(3661)).auditEntries).toBeGreaterThan(7);
  expect(await rowsOf('SELECT resolved_at FROM alerts')).toEqual([{ resolved_at: null }]);
  expect(await rowsOf("SELECT FROM mail_outbox WHERE kind = 'document'")).toHaveLength(3);

  await rowsOf('UPDATE retention SET next_run_at = now()');
  const job = startRetention({ ...app, log: createLog(app.config) });
  await expect
    .poll(() => rowsOf('SELECT FROM retention WHERE last_run_at < next_run_at'))
    .toHaveLength(1);
  await job.stop();

  await app.startApi();
  expect(await app.api.get('/audit')).toMatchObject({ items: [], keptFrom: expect.any(String) });
});

test('without TimescaleDB, rows are deleted and their days archived', async () => {
  const config = { ...app.config, databaseUrl: await newDatabase() };
  const db = openDatabase(config.databaseUrl);
  onTestFinished(() => db.destroy());
  await migrate(db);
  await migrateJobQueue({ config, db, log: createLog(config) });
  await sql
    .raw(
      `INSERT INTO devices (id, fleet_id) VALUES ('roof', 'default');
      INSERT INTO usage_folded
      SELECT date '2020-01-01' + n, 'roof', 'default', 'meter', 'spot', running_totals(now(), 5)
      FROM generate_series(0, 39) AS n;
      INSERT INTO activity_folded SELECT day, device_id, fleet_id, ticks, ticks, ticks FROM usage_folded`,
    )
    .execute(db);

  const now = new Date(Date.parse('2020-02-05') + 400 * DAY_MS);
  expect(await applyRetention(db, now, { batchRows: 7 })).toMatchObject({ deviceUsage: 70 });
  const { rows } = await sql`
    SELECT (SELECT count(*) FROM activity_folded) AS activity, (SELECT sum(ticks[24]) FROM usage_folded) AS kept,
      (SELECT sum(daily) FROM usage_archived, unnest(ticks) AS daily) AS archived`.execute(db);
  expect(rows).toEqual([{ activity: '5', kept: '25', archived: '175' }]);
});
