import { mkdir, readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { findPrograms } from '@sublet/infra/programs/programs';
import { startDatabase } from '@sublet/infra/stack/database';
import { freePort } from '@sublet/infra/system/ports';
import { expect, onTestFailed, onTestFinished, test } from 'vitest';
import { addTasks, countedTicks, report } from '../metering/fixture.ts';
import { createClient } from '../support/client.ts';
import { newDataDir } from '../support/command.ts';
import { connectDevice } from '../support/device.ts';
import { createBrowser } from '../support/people.ts';
import { renderCompose } from './compose.ts';
import { startContainer, startReplicas } from './containers.ts';

const OWNER = 'owner@sublet.localhost';

async function contentsOf(dir) {
  const names = await readdir(dir);
  return Promise.all(names.map(async (name) => [name, await readFile(join(dir, name), 'utf8')]));
}

/** Stands in for the database's container, with its password and its options. */
async function startDatabaseOf({ project, dir, ports }) {
  const [, ...options] = project.services.database.command;
  const { service } = await startDatabase({
    programs: await findPrograms(),
    dataDir: dir,
    port: ports[5432],
    password: await readFile(project.secrets['database-password'].file, 'utf8'),
    settings: {
      ...Object.fromEntries(options.map((option) => option.slice('--'.length).split('='))),
      fsync: 'off',
    },
  });
  onTestFinished(() => service.stop());
}

async function deploy() {
  const dir = await newDataDir();
  const keysDir = join(dir, 'keys');
  await mkdir(dir);
  const project = await renderCompose('compose.production.yaml', dir, {
    SUBLET_PUBLIC_HOST: 'localhost',
    SUBLET_SECRETS_DIR: keysDir,
    SUBLET_INGEST_REPLICAS: '2',
    SUBLET_JOBS_REPLICAS: '2',
  });
  const ports = { 5432: await freePort(), 8883: await freePort(), 8884: await freePort() };
  const host = { project, dir, ports };

  expect(await (await startContainer(host, 'init')).ended).toMatchObject({ code: 0 });
  const keys = await contentsOf(keysDir);
  await startDatabaseOf(host);

  // All at once, on an empty database, as `up` starts them.
  const [[broker], http, ingest, jobs] = await Promise.all(
    ['broker', 'http', 'ingest', 'jobs'].map((name) => startReplicas(host, name)),
  );
  const containers = [...http, ...ingest, ...jobs, broker];
  onTestFailed(() => containers.forEach(({ output }) => console.log(output())));
  await broker.printed('The broker is ready');
  expect(containers).toHaveLength(7);
  for (const container of containers) {
    await expect.poll(container.isHealthy, { interval: 500, timeout: 90_000 }).toBe(true);
  }
  return { host, keys, keysDir, containers, http, jobs };
}

/** Signs in at one process, and uses that session at the other. */
async function makeToken(host, [first, second]) {
  const { output } = await (await startContainer(host, 'http', ['reset-password', OWNER])).ended;
  const browser = createBrowser(first.url);
  expect((await browser.signIn(OWNER, output.trim().split(' ').at(-1))).status).toBe(200);

  // The cookie is named after the port, which a proxy makes the same for both.
  const [session] = browser.cookies.values();
  const cookies = new Map([[`sublet_session_${new URL(second.url()).port}`, session]]);
  const made = await createBrowser(second.url, cookies).send('POST', '/tokens', { name: 'Test' });
  return made.body.token;
}

test('the production Compose file, as plain processes, serves a device from enrolment to revocation', async () => {
  const { host, keys, keysDir, containers, http, jobs } = await deploy();
  const token = await makeToken(host, http);
  const [one, other] = http.map(({ url }) => createClient(url, token));

  await addTasks({ api: one }, 'air');
  const enrolled = await one.post('/devices', { id: 'pump' });
  await other.post('/placements', { task: 'air', device: 'pump', since: '2025-01-01T00:00:00Z' });
  const device = await connectDevice(enrolled.mqttUrl, enrolled);
  for (let seq = 1; seq <= 4; seq++) {
    await device.report(report(seq, seq * 60_000, { air: seq * 1000 }));
  }
  expect(await countedTicks({ api: other }, 'task=air')).toBe(4000);

  let desired;
  await device.listenForDesired((state) => (desired = state));
  const ban = await one.post('/bans', { task: 'air', reason: 'A test' });
  await expect.poll(() => desired?.tasks).toMatchObject([{ task: 'air', banned: true }]);
  await device.report(report(5, 300_000, { air: 4000 }, { desiredVersion: desired.version }));
  expect(await other.get(`/bans/${ban.id}`)).toMatchObject({ state: 'applied' });

  // Whichever jobs process is left has to do the rest.
  await jobs[0].stop('SIGKILL');
  await other.post('/devices/pump/revoke');
  await expect
    .poll(() => one.get('/devices/pump'))
    .toMatchObject({
      certificates: [{ state: 'revoked' }],
    });
  await expect.poll(() => device.client.connected).toBe(false);
  await expect(connectDevice(enrolled.mqttUrl, enrolled)).rejects.toThrow('certificate revoked');

  const metricsToken = await readFile(join(keysDir, 'metrics-token'), 'utf8');
  const headers = { Authorization: `Bearer ${metricsToken}` };
  expect((await fetch(`${jobs[1].url()}/metrics`, { headers })).status).toBe(200);

  const running = containers.filter((container) => container !== jobs[0]);
  for (const { code, output } of await Promise.all(running.map(({ stop }) => stop()))) {
    expect(code, output).toBe(0);
    for (const [, secret] of keys) expect(output).not.toContain(secret.trim());
  }
  expect(await contentsOf(keysDir)).toEqual(keys);
}, 240_000);
