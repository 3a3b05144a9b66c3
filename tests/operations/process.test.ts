import { once } from 'node:events';
import { startApi } from '@sublet/api/api';
import { linkTo, MAX_POOL_WAITERS } from '@sublet/api/platform/database-link';
import { isDatabaseUnavailable } from '@sublet/api/platform/database';
import { startJobRunner } from '@sublet/api/platform/jobs/runner';
import { createLog } from '@sublet/api/platform/log';
import { sql } from 'kysely';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { createClient } from '../support/client.ts';
import { connectDevice } from '../support/device.ts';
import { addTenants, addUser } from '../support/people.ts';

const SCRAPE_TOKEN = 'a-scrape-token-for-this-test';

let app;
beforeAll(async () => {
  app = await startApp({ SUBLET_METRICS_TOKEN: SCRAPE_TOKEN });
  await addTenants(app, 'acme');
});
afterAll(() => app.stop());

const scrape = (url, token) =>
  fetch(`${url}/metrics`, { headers: token ? { Authorization: `Bearer ${token}` } : {} });

async function samplesAt(url) {
  const text = await (await scrape(url, SCRAPE_TOKEN)).text();
  const samples = [...text.matchAll(/^(\w.*) (\S+)$/gm)];
  return Object.fromEntries(samples.map(([, name, value]) => [name, Number(value)]));
}

async function anotherProcess(settings) {
  const other = await startApi({ ...app.config, ...settings });
  onTestFinished(other.stop);
  return other;
}

test('metrics count what happened, under route patterns', async () => {
  await app.api.post('/devices', { id: 'unheard' });
  const device = await connectDevice(
    app.config.deviceMqttUrl,
    await app.api.post('/devices', { id: 'roof' }),
  );
  await device.publish('report', 'not JSON');
  const tasks = [{ task: 'unknown', tier: 'standard', ticks: 70 }];
  await device.report({ epoch: 'e', seq: 1, elapsedMs: 1000, tasks });
  await sql`
    SELECT graphile_worker.add_job('nobody_runs_it', run_at => now() - interval '1 hour')`.execute(
    app.db,
  );
  for (const id of ['one', 'two']) await app.api.send('GET', `/devices/${id}`);
  await app.api.send('GET', '/no-such-route');

  const samples = await samplesAt(app.url());
  await device.end();
  expect(samples).toMatchObject({
    sublet_ready: 1,
    sublet_holds: 1,
    sublet_held_ticks: 70,
    sublet_ingest_stalled: 0,
    sublet_broker_dropped_messages_total: 0,
    'sublet_devices{presence="never"}': 1,
    'sublet_devices{presence="online"}': 1,
    'sublet_jobs{state="failed"}': 0,
    'sublet_loop_failures_total{loop="Retention"}': 0,
    'sublet_pool_connections{pool="ingest",state="limit"}': 16,
    'sublet_http_requests_total{method="GET",route="/api/v1/devices/{id}",status="404"}': 2,
    'sublet_http_request_duration_seconds_count{method="GET",route="unknown"}': 1,
  });
  expect(samples.sublet_ingest_messages_total).toBeGreaterThanOrEqual(2);
  expect(samples.sublet_ingest_refused_total).toBeGreaterThanOrEqual(1);
  expect(samples.sublet_jobs_oldest_queued_seconds).toBeGreaterThanOrEqual(3600);
  expect(samples.process_resident_memory_bytes).toBeGreaterThan(0);
  for (const name of ['authority', 'broker', 'device']) {
    const expiry = samples[`sublet_certificate_expiry_timestamp_seconds{certificate="${name}"}`];
    expect(expiry).toBeGreaterThan(Date.now() / 1000);
  }
  expect(Object.keys(samples).join()).not.toMatch(/roof|no-such-route|acme/);
});

test('metrics are for the scrape token and staff, in every role', async () => {
  const tokenOf = async (...grant) => (await (await addUser(app, ...grant)).createToken()).token;
  const tokens = [undefined, 'wrong', await tokenOf('tenant', 'acme'), await tokenOf('viewer')];
  const statuses = await Promise.all(
    tokens.map(async (one) => (await scrape(app.url(), one)).status),
  );
  expect(statuses).toEqual([401, 401, 403, 200]);

  const jobs = await anotherProcess({ roles: ['jobs'], metricsToken: undefined });
  expect((await scrape(jobs.url, undefined)).status).toBe(401);
  expect((await scrape(jobs.url, SCRAPE_TOKEN)).status).toBe(401);
  expect(await (await scrape(jobs.url, app.token)).text()).toContain('sublet_role{role="jobs"} 1');

  await expect
    .poll(async () => (await app.api.get('/system')).processes)
    .toMatchObject([{ roles: ['jobs'] }, { roles: ['http', 'ingest', 'jobs'], isRunning: true }]);
  expect(await app.api.get('/system')).toMatchObject({
    database: { edition: 'apache' },
    ingestLagSeconds: expect.any(Number),
  });
});

test('a stop turns readiness off, ends live streams and finishes what is under way', async () => {
  const other = await anotherProcess({ roles: ['http'], shutdownMs: 100_000 });
  const api = createClient(() => other.url, app.token);
  const headers = { Authorization: `Bearer ${app.token}` };
  const live = await fetch(`${other.url}/api/v1/live`, { headers });

  const blocker = await app.db.startTransaction().execute();
  await sql`LOCK TABLE tenants IN SHARE MODE`.execute(blocker);
  const underWay = api.send('POST', '/tenants', { id: 'last', name: 'Last', currency: 'EUR' });
  const waiters = sql`
    SELECT FROM pg_locks JOIN pg_database ON pg_database.oid = database
    WHERE datname = current_database() AND relation = 'tenants'::regclass AND NOT granted`;
  await expect.poll(async () => (await waiters.execute(app.db)).rows).toHaveLength(1);

  const stopped = other.stop();
  const readiness = await fetch(`${other.url}/readyz`);
  expect(readiness.status).toBe(503);
  expect((await readiness.json()).causes).toContain('This process is stopping.');
  expect(await live.text()).toContain('heartbeat');
  expect((await api.send('GET', '/tenants')).status).toBe(503);

  await blocker.commit().execute();
  expect((await underWay).status).toBe(201);
  await stopped;
  await expect(fetch(`${other.url}/healthz`)).rejects.toThrow();
});

test('a job that outlasts the stop is released for another process', async () => {
  const mayEnd = new AbortController();
  onTestFinished(() => mayEnd.abort());
  let hasBegun = false;
  function run() {
    hasBegun = true;
    return once(mayEnd.signal, 'abort');
  }
  const config = { ...app.config, shutdownMs: 100, logLevel: 'silent' };
  const runner = startJobRunner({ db: app.db, config, log: createLog(config) }, [
    { name: 'slow', run },
  ]);
  await sql`SELECT graphile_worker.add_job('slow')`.execute(app.db);
  await expect.poll(() => hasBegun).toBe(true);

  await runner.stop();
  const { rows } = await sql`
    SELECT locked_by FROM graphile_worker.jobs WHERE task_identifier = 'slow'`.execute(app.db);
  expect(rows).toEqual([{ locked_by: null }]);
});

test('a pool refuses to queue without limit', async () => {
  const pool = linkTo(app.config.databaseUrl).openPool('test', 1);
  const held = await pool.connect();
  const waiting = Array.from({ length: MAX_POOL_WAITERS }, async () =>
    (await pool.connect()).release(),
  );

  await expect(pool.connect()).rejects.toSatisfy(isDatabaseUnavailable);
  expect(pool.waitingCount).toBe(MAX_POOL_WAITERS);
  held.release();
  await Promise.all(waiting);
  await pool.end();
});
