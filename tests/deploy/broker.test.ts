import { randomUUID, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connect as connectTls } from 'node:tls';
import { storeList } from '@sublet/api/fleet/certificates/stored-list';
import { loadAuthority } from '@sublet/api/pki/authority';
import { connectService, serviceConnection } from '@sublet/api/platform/broker';
import { openDatabase } from '@sublet/api/platform/database';
import { migrate } from '@sublet/api/platform/migrate';
import { superviseBroker } from '@sublet/infra/production/broker';
import { makeKeys } from '@sublet/infra/production/keys';
import { probeBroker } from '@sublet/infra/stack/broker';
import { freePort, LOOPBACK } from '@sublet/infra/system/ports';
import { DAY_MS, YEAR_MS } from '@sublet/schemas/durations';
import { connectAsync } from 'mqtt';
import { pino } from 'pino';
import { afterAll, beforeAll, expect, inject, onTestFinished, test, vi } from 'vitest';
import { newDataDir } from '../support/command.ts';
import { createDatabase } from '../support/databases.ts';

const yearsAgo = (years) => new Date(Date.now() - years * YEAR_MS);

let pkiDir;
let authority;
let databaseUrl;
let dropDatabase;
let db;

beforeAll(async () => {
  pkiDir = await mkdtemp(join(tmpdir(), 'sublet-keys-'));
  await makeKeys(pkiDir, yearsAgo(10));
  authority = await loadAuthority(pkiDir);
  ({ url: databaseUrl, drop: dropDatabase } = await createDatabase());
  db = openDatabase(databaseUrl);
  await migrate(db);
  await storeList(db, authority, [], new Date());
});
afterAll(async () => {
  await db.destroy();
  await dropDatabase();
  await rm(pkiDir, { recursive: true });
});

async function plan() {
  const [devicePort, servicePort, password] = [await freePort(), await freePort(), randomUUID()];
  const options = {
    dataDir: await newDataDir(),
    listenHost: LOOPBACK,
    names: ['fleet.example.com'],
    report: vi.fn(),
    ...{ pkiDir, databaseUrl, devicePort, servicePort, password },
  };
  const mqttUrl = `mqtts://sublet%2Fv1:${password}@${LOOPBACK}:${servicePort}`;
  return {
    options,
    service: { mqttUrl, mqttTrust: 'authority', pkiDir },
    async start(change = {}) {
      const broker = await superviseBroker({ ...options, ...change });
      onTestFinished(broker.stop);
      return broker;
    },
  };
}

const enrol = (deviceId) => authority.issueDeviceCertificate({ deviceId, now: new Date() });
const tlsOf = ({ certPem, keyPem }) => ({ ca: authority.caPem, cert: certPem, key: keyPem });

async function connect(port, options) {
  const url = `mqtts://${LOOPBACK}:${port}`;
  const client = await connectAsync(url, { reconnectPeriod: 0, ...options }, false);
  client.on('error', () => undefined);
  onTestFinished(() => void client.end(true));
  return client;
}

const outcomeOf = (attempt) =>
  attempt.then(
    () => 'admitted',
    (error) => error.message,
  );

async function servedUntilMs(port, device) {
  const socket = connectTls({ ...tlsOf(device), host: LOOPBACK, port });
  await once(socket, 'secureConnect');
  const { validTo } = socket.getPeerX509Certificate();
  socket.destroy();
  return Date.parse(validTo);
}

test("the broker's certificate is renewed on both ports, and nobody is disconnected", async () => {
  const { options, service, start } = await plan();
  let now = yearsAgo(4);
  await start({ clock: { now: () => now, checkEveryMs: 20 } });
  const device = await enrol('a');
  const client = await connect(options.devicePort, tlsOf(device));
  expect(await servedUntilMs(options.devicePort, device)).toBeLessThan(yearsAgo(-1).getTime());

  now = new Date();
  for (const port of [options.devicePort, options.servicePort]) {
    await expect.poll(() => servedUntilMs(port, device)).toBeGreaterThan(yearsAgo(-4).getTime());
  }
  await client.publishAsync('sublet/v1/a/report', '{}', { qos: 1 });
  await connect(options.devicePort, tlsOf(device));
  await probeBroker(service);
});

test('a service has a new certificate for each connection', async () => {
  const { options, service, start } = await plan();
  await start();
  const { tls, username, password } = serviceConnection(service, new Date(Date.now() - 2 * DAY_MS));
  const withOldOne = connect(options.servicePort, { ...tls, username, password });
  expect(await outcomeOf(withOldOne)).toContain('certificate expired');

  const client = connectService(service, 'test', pino({ level: 'silent' }));
  onTestFinished(() => void client.end(true));
  const serialInUse = () => new X509Certificate(client.stream.getCertificate().raw).serialNumber;
  await once(client, 'connect');
  const first = serialInUse();
  client.stream.destroy();
  await once(client, 'connect');
  expect(serialInUse()).not.toBe(first);
});

test("the services' port needs a certificate and the password, and proves itself", async () => {
  const { options, service, start } = await plan();
  await start();
  const { servicePort, password } = options;
  const asDevice = tlsOf(await enrol('a'));
  const signIn = { ca: authority.caPem, username: 'sublet/v1', password };
  expect(await outcomeOf(connect(servicePort, signIn))).toContain('certificate required');
  expect(await outcomeOf(connect(servicePort, asDevice))).toContain('Not authorized');

  const otherKeys = await newDataDir();
  await makeKeys(otherKeys, new Date());
  for (const change of [{ pkiDir: otherKeys }, { mqttTrust: 'system' }]) {
    expect(await outcomeOf(probeBroker({ ...service, ...change }))).toMatch(/self-signed|verify/);
  }
});

test('a revocation comes from the database, and holds through a start without it', async () => {
  const { options, start } = await plan();
  const broker = await start();
  const [lost, kept] = [await enrol('lost'), await enrol('kept')];
  const attempt = (device) => outcomeOf(connect(options.devicePort, tlsOf(device)));
  expect(await attempt(lost)).toBe('admitted');
  await storeList(db, authority, [{ serial: lost.serial, revokedAt: new Date() }], new Date());
  await expect.poll(() => attempt(lost)).toContain('certificate revoked');

  await broker.stop();
  await start({ databaseUrl: new URL('/no_such_database', databaseUrl).href });
  expect(await attempt(lost)).toContain('certificate revoked');
  expect(await attempt(kept)).toBe('admitted');
});

test('a new broker admits nobody until it has a list', async () => {
  const { options, start } = await plan();
  const stopping = new AbortController();
  const starting = start({ databaseUrl: inject('databaseServerUrl'), signal: stopping.signal });
  await expect.poll(() => options.report.mock.calls.join()).toContain('database is not set up');
  const attempt = connect(options.devicePort, tlsOf(await enrol('a')));
  expect(await outcomeOf(attempt)).toContain('ECONNREFUSED');
  stopping.abort();
  await expect(starting).rejects.toThrow('aborted');
});
