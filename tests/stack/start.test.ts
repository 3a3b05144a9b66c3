import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, readFile, stat, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { isRunning, ProcessRecords } from '@sublet/infra/stack/process-records';
import { loadState } from '@sublet/infra/stack/state';
import { freePort } from '@sublet/infra/system/ports';
import { inspectProcess, sendSignal } from '@sublet/infra/system/processes';
import { expect, onTestFinished, test } from 'vitest';
import { startServices } from '../support/services.ts';
import { launch, newDataDir, processesOf, start, sublet } from '../support/command.ts';

const emptyOnFreePort = async () => ['--empty', '--port', String(await freePort())];

const call = ({ url, token }, path, body) =>
  fetch(`${url}/api/v1${path}`, {
    method: body ? 'POST' : 'GET',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    body: body && JSON.stringify(body),
  });

const readiness = ({ url }) => fetch(`${url}/readyz`).then(({ status }) => status, String);

const namesIn = (dataDir) =>
  processesOf(dataDir)
    .map(({ name }) => name)
    .sort();

async function occupy(port) {
  const server = createServer((socket) => socket.destroy()).listen(port, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
}

test('starts, stops on Ctrl-C, and comes back with the same data and addresses', async () => {
  const dataDir = await newDataDir();
  const port = ['--port', String(await freePort())];
  const first = await start(dataDir, ['--empty', ...port]);

  expect(first.output()).toMatch(/Sign in as \S+ with password \S+/);
  expect((await stat(join(dataDir, 'access.json'))).mode & 0o777).toBe(0o600);
  expect((await stat(dirname(dataDir))).mode & 0o777).toBe(0o700);
  expect((await call(first.access, '/devices', { id: 'a' })).status).toBe(201);
  expect(execFileSync(join(dataDir, 'bin/psql'), ['--version']).toString()).toContain('psql');

  const rival = await launch(dataDir).ended;
  expect(rival).toEqual({ code: 1, output: expect.stringContaining('already running') });
  expect(existsSync(join(dataDir, 'access.json'))).toBe(true);

  const processes = processesOf(dataDir);
  expect(namesIn(dataDir)).toEqual(['API', 'broker', 'database', 'sublet']);
  expect((await first.stop('SIGINT')).code).toBe(0);
  expect(processes.filter(isRunning)).toEqual([]);

  // Without --empty this time: the folder remembers.
  const second = await start(dataDir, port);
  expect(second.access).toEqual(first.access);
  expect(second.output()).not.toContain('password');
  expect((await call(second.access, '/devices/a')).status).toBe(200);
  expect(namesIn(dataDir)).not.toContain('demo');
  expect((await second.stop('SIGHUP')).code).toBe(0);

  await occupy(Number(new URL(first.access.mqttUrl).port));
  const moved = await launch(dataDir, port).ended;
  expect(moved).toEqual({ code: 1, output: expect.stringContaining('--device-port') });
});

test('recovers from kill -9 of a child, of the supervisor, and of everything', async () => {
  const dataDir = await newDataDir();
  const args = await emptyOnFreePort();
  const first = await start(dataDir, args);
  await call(first.access, '/devices', { id: 'a' });

  const children = processesOf(dataDir).filter(({ name }) => name !== 'sublet');
  for (const { pid } of children) sendSignal(pid, 'SIGKILL');
  await expect.poll(() => children.filter(isRunning)).toEqual([]);
  await expect.poll(() => readiness(first.access), { timeout: 60_000 }).toBe(200);

  const orphans = processesOf(dataDir);
  await first.stop('SIGKILL');
  const second = await start(dataDir, args);
  expect(orphans.filter(isRunning)).toEqual([]);

  for (const { pid } of processesOf(dataDir)) sendSignal(pid, 'SIGKILL');
  await second.ended;
  const third = await start(dataDir, args);
  expect((await call(third.access, '/devices/a')).status).toBe(200);
}, 240_000);

test('ends its own orphan, but not a process that only has the id of one', async () => {
  const dataDir = await newDataDir();
  const [orphan, stranger] = [spawn('sleep', ['120']), spawn('sleep', ['120'])];
  onTestFinished(() => [orphan, stranger].forEach((child) => child.kill()));
  const records = new ProcessRecords(dataDir);
  records.add('broker', orphan.pid, 'SIGTERM');
  records.add('API', stranger.pid, 'SIGTERM');
  const path = join(dataDir, `run/API-${stranger.pid}.json`);
  const record = JSON.parse(await readFile(path, 'utf8'));
  await writeFile(path, JSON.stringify({ ...record, birth: 'an earlier process' }));

  const command = launch(dataDir, await emptyOnFreePort());
  await command.printed('Starting the database');
  expect(inspectProcess(orphan.pid)).toBeUndefined();
  expect(inspectProcess(stranger.pid)).toBeDefined();

  // Stopping in the middle of a start is orderly too.
  expect((await command.stop()).code).toBe(0);
  expect(processesOf(dataDir)).toEqual([]);
});

test('resets a password, whether running or not', async () => {
  const dataDir = await newDataDir();
  const stack = await start(dataDir, await emptyOnFreePort());
  const [, email] = /Sign in as (\S+)/.exec(stack.output());
  const reset = (who) => sublet(['reset-password', who, '--data-dir', dataDir]).ended;
  const done = { code: 0, output: expect.stringMatching(/^New password for \S+: \S+\n$/) };

  expect(await reset(email)).toEqual(done);
  await stack.stop();
  expect(await reset(email)).toEqual(done);
  expect(await reset('x@example.com')).toEqual({
    code: 1,
    output: expect.stringContaining('No user has the address'),
  });
  expect(processesOf(dataDir)).toEqual([]);
});

test('uses a database and a broker that it is given', async () => {
  const services = await startServices();
  onTestFinished(() => services.stop());
  const dataDir = await newDataDir();
  const stack = await start(dataDir, await emptyOnFreePort(), services.env);

  expect(namesIn(dataDir)).toEqual(['API', 'sublet']);
  expect(stack.access.mqttUrl).toBe(services.env.SUBLET_DEVICE_MQTT_URL);
  expect((await call(stack.access, '/devices', { id: 'a' })).status).toBe(201);
});

test('refuses a port that is taken', async () => {
  const port = await freePort();
  await occupy(port);
  expect(await launch(await newDataDir(), ['--port', String(port)]).ended).toEqual({
    code: 1,
    output: expect.stringContaining(`Port ${port} is already in use`),
  });
});

test('moves to a free port when the one it chose is taken during the start', async () => {
  const dataDir = await newDataDir();
  const command = launch(dataDir, ['--empty']);
  await command.printed('Starting the database');
  const chosen = (await loadState(dataDir)).ports.http;
  // If another program got there first, that serves just as well.
  await occupy(chosen).catch(() => undefined);

  await command.printed('Sublet is ready');
  const access = JSON.parse(await readFile(join(dataDir, 'access.json'), 'utf8'));
  expect(Number(new URL(access.url).port)).not.toBe(chosen);
  expect((await call(access, '/devices')).status).toBe(200);
});

test.each([
  [['--port', 'eighty'], {}, 'port number'],
  [['--public-host', 'http://a'], {}, 'host name'],
  [[], { SUBLET_LOG_LEVEL: 'loud' }, 'SUBLET_LOG_LEVEL'],
  [[], { MQTT_URL: 'nonsense' }, 'MQTT_URL'],
])('refuses the setting %j %j', async (args, env, cause) => {
  const { code, output } = await launch(await newDataDir(), args, env).ended;
  expect(code).toBe(1);
  expect(output).toContain(cause);
  expect(output).not.toContain('    at ');
});

test('names a database that it cannot reach, without its password', async () => {
  const DATABASE_URL = `postgres://user:hunter2@127.0.0.1:${await freePort()}/sublet`;
  const { code, output } = await launch(await newDataDir(), [], { DATABASE_URL }).ended;
  expect(code).toBe(1);
  expect(output).toContain('DATABASE_URL: cannot connect');
  expect(output).not.toContain('hunter2');
});

test("leaves somebody else's folder alone", async () => {
  const dataDir = await newDataDir();
  await mkdir(join(dataDir, 'broker'), { recursive: true });
  expect(await launch(dataDir).ended).toEqual({
    code: 1,
    output: expect.stringContaining('not a Sublet data folder'),
  });
});
