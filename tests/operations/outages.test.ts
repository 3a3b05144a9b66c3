import { readFileSync } from 'node:fs';
import { openSession } from '@sublet/api/platform/database';
import { HOUR_MS } from '@sublet/schemas/durations';
import { queryOnce } from '@sublet/infra/stack/database';
import { startTemporaryStack } from '@sublet/infra/stack/temporary';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { createClient } from '../support/client.ts';
import { connectDevice } from '../support/device.ts';
import { freeze } from '../support/freeze.ts';

const SCRAPE_TOKEN = 'a-scrape-token-for-this-test';

let stack, database, api, device;
let reports = 0;
let desired;

beforeAll(async () => {
  const env = { SUBLET_METRICS_TOKEN: SCRAPE_TOKEN, SUBLET_SHUTDOWN_SECONDS: '2' };
  stack = await startTemporaryStack({ env });
  database = stack.services.find(({ name }) => name === 'database');
  api = createClient(() => stack.access.url, stack.access.token);

  await api.post('/tenants', { id: 'acme', name: 'Acme', currency: 'EUR' });
  await api.post('/tasks', { id: 'meter', tenant: 'acme', tier: 'standard' });
  const enrolled = await api.post('/devices', { id: 'roof' });
  const since = new Date(Date.now() - 2 * HOUR_MS).toISOString();
  await api.post('/placements', { task: 'meter', device: 'roof', since });
  device = await connectDevice(stack.access.mqttUrl, enrolled);
  await device.listenForDesired((state) => (desired = state));
});
afterAll(async () => {
  await device.end();
  await stack.stop();
});

const fetchRoot = (path, token = '') =>
  fetch(stack.access.url + path, { headers: { Authorization: `Bearer ${token}` } });
const causes = () =>
  fetchRoot('/readyz').then(async (answer) => (await answer.json()).causes, String);
const query = (statement) => queryOnce(stack.env.DATABASE_URL, statement);
const logText = () => readFileSync(stack.api.logFile, 'utf8');
const logLines = () =>
  logText()
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

function report() {
  reports += 1;
  const tasks = [{ task: 'meter', tier: 'standard', ticks: reports * 100 }];
  return device.publish('report', { epoch: 'e', seq: reports, elapsedMs: HOUR_MS, tasks });
}

async function expectOutage(state, cause) {
  await expect.poll(causes).toContain(cause);
  expect((await fetchRoot('/readyz')).status).toBe(503);
  expect((await fetchRoot('/healthz')).status).toBe(200);
  expect(await api.get('/status')).toEqual({ database: state });

  const refused = await api.send('POST', '/tenants', { id: 'late', name: 'L', currency: 'EUR' });
  expect(refused.body).toMatchObject({ status: 503, detail: expect.stringContaining('database') });
  expect(refused.body.requestId).toBe(refused.headers.get('x-request-id'));
  expect(refused.headers.get('retry-after')).toBe('5');

  const metrics = await (await fetchRoot('/metrics', SCRAPE_TOKEN)).text();
  expect(metrics).toContain(`sublet_database_state{state="${state}"} 1`);
  await report();
}

/** Reports, desired state, live updates and jobs all work again. */
async function expectCaughtUp() {
  await expect.poll(causes).toEqual([]);
  const range = `from=${new Date(Date.now() - 3 * HOUR_MS).toISOString()}&to=${new Date().toISOString()}`;
  const counted = async () => (await api.send('GET', `/usage?${range}`)).body.total?.ticks;
  await expect.poll(counted).toBe(String(reports * 100));

  const live = await fetchRoot('/api/v1/live', stack.access.token);
  const task = `task-${reports}`;
  await api.post('/tasks', { id: task, tenant: 'acme', tier: 'spot' });
  await api.post('/placements', { task, device: 'roof' });
  await expect.poll(() => desired?.tasks).toContainEqual(expect.objectContaining({ task }));
  let heard = '';
  for await (const text of live.body.pipeThrough(new TextDecoderStream())) {
    heard += text;
    if (heard.includes('"fleet"')) break;
  }
  expect(heard).toContain('"fleet"');

  await query(`SELECT graphile_worker.add_job('send_mail',
    json_build_object('id', gen_random_uuid()), job_key => 'probe')`);
  const waiting = async () =>
    (await query("SELECT FROM graphile_worker.jobs WHERE key = 'probe'")).rowCount;
  await expect.poll(waiting).toBe(0);
}

test('a database that is down is named, floods no log, and is caught up with', async () => {
  const { pid } = stack.api;
  await database.kill();
  await expectOutage('unreachable', 'The database cannot be reached.');

  const linesBefore = logLines().length;
  const answers = await Promise.all(Array.from({ length: 200 }, () => api.send('GET', '/devices')));
  expect(new Set(answers.map(({ status }) => status))).toEqual(new Set([503]));
  expect(logLines().length - linesBefore).toBeLessThan(30);

  await database.start();
  await expectCaughtUp();
  expect(stack.api.pid).toBe(pid);
});

test('a frozen database holds no request for ever', async () => {
  const thaw = freeze(database.pid);
  onTestFinished(thaw);
  const underWay = api.send('GET', '/devices');
  await expectOutage('not_answering', 'The database does not answer.');
  expect((await underWay).status).toBe(503);

  thaw();
  await expectCaughtUp();
});

test('a read-only database is still read', async () => {
  async function setReadOnly(value) {
    await query(`ALTER SYSTEM SET default_transaction_read_only = ${value}`);
    await query('SELECT pg_reload_conf()');
  }
  await query('UPDATE api_tokens SET last_used_at = NULL');
  await setReadOnly('on');
  await expectOutage('read_only', 'The database is read-only.');
  expect(await api.get('/tenants/acme')).toMatchObject({ name: 'Acme' });

  await setReadOnly('off');
  await expectCaughtUp();
});

test('a database that fails writes as a full disk does is named', async () => {
  await query(`
    CREATE FUNCTION no_space() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
    CREATE TRIGGER no_space BEFORE INSERT ON processes EXECUTE FUNCTION no_space()`);
  await expect.poll(causes).toContain('The database cannot write. Its disk may be full.');
  await query('DROP FUNCTION no_space CASCADE');
  await expect.poll(causes).toEqual([]);
});

test('it exits by itself beside a frozen database, and waits for one that is not up', async () => {
  const thaw = freeze(database.pid);
  onTestFinished(thaw);
  await stack.api.stop();
  expect(logLines().at(-1).msg).toMatch(/^(Stopped|Exiting at the deadline)/);
  thaw();

  await database.kill();
  await report();
  const started = stack.api.start();
  await expect.poll(causes).toContain('The database cannot be reached.');
  expect((await api.send('GET', '/devices')).status).toBe(503);
  await database.start();
  await started;
  await expectCaughtUp();
});

test('work that will not end holds the process only until its deadline', async () => {
  const blocker = await openSession(stack.env.DATABASE_URL, () => undefined);
  await blocker.query('BEGIN; LOCK TABLE bans');
  const waiters = "SELECT FROM pg_locks WHERE relation = 'bans'::regclass AND NOT granted";
  await expect.poll(async () => (await query(waiters)).rowCount).toBeGreaterThan(0);

  await stack.api.stop();
  await blocker.end();
  expect(logLines().at(-1).msg).toBe('Exiting at the deadline, with work unfinished');
  await stack.api.start();
});

test('each request has one line, and no line holds a secret', async () => {
  const listed = await api.send('GET', '/devices?search=secret-search');
  const missing = await api.send('GET', '/devices/secret-path');
  await api.send('GET', '/secret-route');
  await api.send('POST', '/session', { email: 'a@example.test', password: 'secret-password' });
  await query('ALTER TABLE tenants ADD CONSTRAINT broken CHECK (name::int > 0) NOT VALID');
  const failed = await api.send('POST', '/tenants', {
    id: 'x',
    name: 'secret-name',
    currency: 'EUR',
  });

  const linesOf = ({ headers }) =>
    logLines().filter(({ requestId }) => requestId === headers.get('x-request-id'));
  await expect
    .poll(() => linesOf(failed))
    .toMatchObject([
      { level: 'error', status: 500, requestId: failed.body.requestId, err: { code: '22P02' } },
    ]);
  expect(linesOf(missing)).toMatchObject([{ route: '/api/v1/devices/{id}', status: 404 }]);
  expect(linesOf(listed)).toMatchObject([
    {
      level: 'info',
      method: 'GET',
      route: '/api/v1/devices',
      status: 200,
      durationMs: expect.any(Number),
      actor: { role: 'manufacturer', via: 'token', user: expect.any(String) },
    },
  ]);

  const passwords = [stack.env.DATABASE_URL, stack.env.MQTT_URL].map(
    (url) => new URL(url).password,
  );
  for (const secret of ['secret-', 'postgres://', SCRAPE_TOKEN, stack.access.token, ...passwords]) {
    expect(logText()).not.toContain(secret);
  }
});
