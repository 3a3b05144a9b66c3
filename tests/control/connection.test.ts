import { X509Certificate } from 'node:crypto';
import { findExpiringCertificates } from '@sublet/api/alerts/find-devices';
import { settleAllChanges } from '@sublet/api/control/connection/settle';
import {
  keepCertificatesFresh,
  MAX_LIST_ENTRIES_FOR_TIDYING,
} from '@sublet/api/control/connection/upkeep';
import { loadAuthority } from '@sublet/api/pki/authority';
import { DAY_MS } from '@sublet/schemas/durations';
import { sql } from 'kysely';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { addListeningDevice } from './fixture.ts';

const wifi = { ssid: 'Café 5G', password: 'correct horse battery' };
const brokerUrl = 'mqtts://new.example.com:8883';
const firmware = { chip: 'esp32s3', version: '1.0', digest: 'ab'.repeat(32) };

let app;
let authority;
beforeAll(async () => {
  app = await startApp();
  authority = await loadAuthority(app.config.pkiDir);
});
afterAll(() => app.stop());

const upkeep = (now = new Date()) => keepCertificatesFresh({ db: app.db, authority }, now);

async function addBoard(id, { takesSettings = true } = {}) {
  const device = await addListeningDevice(app, id, []);
  let inUse = 0;
  const tell = (connection) => device.send({ inventory: { firmware, tasks: [], connection } });
  const offer = async () => (await device.latest()).connection;
  await tell(takesSettings ? { revision: 0 } : undefined);

  return {
    ...device,
    tell,
    offer,
    post: (path, body = {}) =>
      app.api.post(`/devices/${path}`, { devices: { ids: [id] }, ...body }),
    certificates: async () => (await app.api.get(`/devices/${id}`)).certificates,
    async states() {
      const { changes } = await app.api.get(`/devices/${id}/connection`);
      return Object.fromEntries(changes.map(({ setting, state }) => [setting, state]));
    },
    async accept() {
      inUse = (await offer()).revision;
      await tell({ revision: inUse });
      await settleAllChanges(app.db, new Date());
    },
    async fallBack() {
      await tell({ revision: inUse, failedRevision: (await offer()).revision });
      await settleAllChanges(app.db, new Date());
    },
  };
}

function endIn(id, days) {
  return app.db
    .updateTable('device_certificates')
    .set({ expires_at: new Date(Date.now() + days * DAY_MS) })
    .where('device_id', '=', id)
    .execute();
}

test('a restart names the version that asked for it, and is pending until that is confirmed', async () => {
  const board = await addBoard('restarting');
  const restart = async () => (await app.api.get('/devices/restarting/connection')).restart;
  await board.post('restart');
  const asked = await board.latest();
  expect(asked.restartIn).toBe(asked.version);
  expect(await restart()).toMatchObject({ state: 'pending' });

  await board.confirm();
  await board.post('connection', { brokerUrl });
  expect((await board.latest()).restartIn).toBe(asked.version);
  expect(await restart()).toMatchObject({ state: 'heard' });
});

test('a Wi-Fi password reaches the device alone, and is gone once it has confirmed', async () => {
  const board = await addBoard('moving');
  await board.post('connection', { wifi });
  const { version, connection } = await board.latest();
  expect(connection).toEqual({ revision: version, wifi });

  const paths = ['desired', 'connection', 'timeline'].map((part) => `/devices/moving/${part}`);
  for (const path of [...paths, '/audit', '/fleets/default/connection']) {
    expect(JSON.stringify(await app.api.get(path)), path).not.toContain(wifi.password);
  }
  const stored = app.db
    .selectFrom('connection_changes')
    .select('sealed_password')
    .where('device_id', '=', 'moving');
  expect((await stored.executeTakeFirst()).sealed_password.includes(wifi.password)).toBe(false);

  await board.tell({ revision: version });
  await expect.poll(board.states).toEqual({ wifi: 'applied' });
  expect(await board.offer()).toBeUndefined();
  expect(await stored.execute()).toEqual([{ sealed_password: null }]);
});

test('a failed setting stays behind until it is tried again, under a new revision', async () => {
  const board = await addBoard('failing');
  await board.post('connection', { wifi });
  const { revision } = await board.offer();
  await board.tell({ revision: 0, failedRevision: revision });

  await board.post('connection', { brokerUrl });
  expect(await board.offer()).toEqual({ revision: expect.any(Number), brokerUrl });
  await board.accept();
  expect(await board.states()).toEqual({ wifi: 'failed', broker: 'applied' });
  expect((await app.api.get('/fleets/default/connection')).changes).toContainEqual(
    expect.objectContaining({ value: wifi.ssid, failed: 1, failedDevices: ['failing'] }),
  );

  await board.post('connection/retry');
  expect(await board.offer()).toEqual({ revision: (await board.latest()).version, wifi });
  await board.post('connection/withdraw');
  expect(await board.offer()).toBeUndefined();
  expect(await board.states()).toEqual({ broker: 'applied' });
});

test('a setting counts as applied when the device took it before a later one joined it', async () => {
  const board = await addBoard('overlapping');
  await board.post('connection', { wifi });
  const first = await board.offer();
  await board.post('connection', { brokerUrl });
  const second = await board.offer();
  expect(second).toMatchObject({ wifi, brokerUrl });

  await board.tell({ revision: first.revision, failedRevision: second.revision });
  await settleAllChanges(app.db, new Date());
  expect(await board.states()).toEqual({ wifi: 'applied', broker: 'failed' });
});

test('a change that the device is past, as after a restore, is dropped', async () => {
  const board = await addBoard('restored');
  await board.post('connection', { wifi });
  await board.tell({ revision: (await board.offer()).revision + 100 });
  await settleAllChanges(app.db, new Date());
  expect([await board.offer(), await board.states()]).toEqual([undefined, {}]);
});

test('a password sealed with a lost key holds back its own change and nothing else', async () => {
  const board = await addBoard('unreadable');
  await board.post('connection', { wifi, brokerUrl });
  await sql`UPDATE connection_changes SET sealed_password = sha256('x')
    WHERE device_id = 'unreadable' AND setting = 'wifi'`.execute(app.db);
  await board.post('restart');
  expect(await board.latest()).toHaveProperty('restartIn');
  expect(await board.offer()).toBeUndefined();
});

test('a change to many devices must name how many it reaches', async () => {
  await Promise.all([addBoard('many-1'), addBoard('many-2')]);
  const plain = await addBoard('many-3', { takesSettings: false });
  const devices = { filter: { search: 'many-' } };
  const change = (body) => app.api.send('POST', '/devices/connection', { devices, wifi, ...body });

  const preview = await app.api.post('/devices/connection/preview', { devices });
  expect(preview).toEqual({ selected: 3, able: 2 });
  for (const confirmDevices of [undefined, 3]) {
    expect((await change({ confirmDevices })).body.detail).toContain('must be 2');
  }
  expect((await change({ confirmDevices: 2 })).body).toEqual({ selected: 3, changed: 2 });
  expect(await plain.offer()).toBeUndefined();
});

test.each([
  ['wifi.ssid', { wifi: { ...wifi, ssid: '' } }],
  ['wifi.ssid', { wifi: { ...wifi, ssid: 'é'.repeat(17) } }],
  ['wifi.ssid', { wifi: { ...wifi, ssid: 'a\0b' } }],
  ['wifi.password', { wifi: { ...wifi, password: 'seven77' } }],
  ['wifi.password', { wifi: { ...wifi, password: 'z'.repeat(64) } }],
  ['brokerUrl', { brokerUrl: 'mqtt://plain.example.com' }],
  ['brokerUrl', { brokerUrl: 'mqtts://user:word@example.com' }],
  ['brokerUrl', { brokerUrl: 'mqtts://example.com:70000' }],
  ['body', {}],
])('a bad %s is refused', async (field, change) => {
  const body = { devices: { ids: ['any'] }, ...change };
  const { status, body: problem } = await app.api.send('POST', '/devices/connection', body);
  expect([status, problem.errors[0].field]).toEqual([422, field]);
});

test('a certificate travels alone, so a failing network cannot sink it', async () => {
  const board = await addBoard('renewing');
  await board.post('connection/renew');
  await board.post('connection', { wifi });
  expect(await board.offer()).not.toHaveProperty('certificate');

  await board.fallBack();
  const { revision, certificate, ...others } = await board.offer();
  expect([revision, others]).toEqual([(await board.latest()).version, {}]);
  const [renewed, first] = await board.certificates();
  expect(new X509Certificate(certificate).serialNumber.toLowerCase()).toBe(renewed.serial);
  expect(renewed).toMatchObject({ keyId: first.keyId, renewal: 'offered' });

  await board.accept();
  expect(await board.states()).toEqual({ wifi: 'failed', certificate: 'applied' });
});

test('a replaced renewal is revoked without ending the connection, unless the list is long', async () => {
  const board = await addBoard('tidied');
  const states = async () => (await board.certificates()).map(({ state }) => state);
  await board.post('connection/renew');
  await board.accept();
  await board.post('connection/renew');
  await upkeep();
  expect(await states()).toEqual(['valid', 'valid', 'valid']);

  await board.accept();
  await app.api.post('/devices', { id: 'filler' });
  await sql`
    INSERT INTO device_certificates (serial, device_id, certificate_pem, expires_at, revoked_at, enforced_at)
    SELECT '4' || lpad(n::text, 31, '0'), 'filler', '', now() + interval '1 day', now(), now()
    FROM generate_series(1, ${MAX_LIST_ENTRIES_FOR_TIDYING}::int) AS n`.execute(app.db);
  await upkeep();
  expect(await states()).toEqual(['valid', 'valid', 'valid']);

  await app.db.deleteFrom('device_certificates').where('device_id', '=', 'filler').execute();
  await upkeep();
  await expect.poll(states).toEqual(['valid', 'revoked', 'valid']);
  // Answered only on the connection that it has had all along.
  await board.confirm();
});

test('a certificate in its last year is renewed unasked, and alerts until that is confirmed', async () => {
  const board = await addBoard('ageing');
  const plain = await addBoard('ageing-plain', { takesSettings: false });
  const alerted = async () => (await findExpiringCertificates(app.db, new Date()))[0].devices;
  await endIn('ageing', 400);
  await upkeep();
  expect(await board.offer()).toBeUndefined();

  await Promise.all([endIn('ageing', 20), endIn('ageing-plain', 20)]);
  await Promise.all([upkeep(), upkeep()]);
  const { certificate } = await board.offer();
  await board.fallBack();
  await upkeep();
  expect(await board.offer()).toBeUndefined();
  expect(await alerted()).toEqual(['ageing', 'ageing-plain']);

  await upkeep(new Date(Date.now() + 8 * DAY_MS));
  expect(await board.offer()).toMatchObject({ certificate });
  await board.accept();
  expect(await alerted()).toEqual(['ageing-plain']);
  expect([(await board.certificates()).length, await plain.offer()]).toEqual([2, undefined]);

  // Its storage is erased, so it is back on the certificate from the factory.
  await board.tell({ revision: 0 });
  await upkeep();
  expect(await board.offer()).toMatchObject({ certificate });
});

test('revoking a certificate covers its renewal, withdraws what is pending and ends renewal', async () => {
  const board = await addBoard('stolen');
  await board.post('connection/renew');
  await board.post('connection', { wifi });
  const [, first] = await board.certificates();
  await app.api.post(`/devices/stolen/certificates/${first.serial}/revoke`);

  await endIn('stolen', 20);
  await upkeep();
  expect(await board.post('connection/renew')).toEqual({ selected: 1, changed: 0 });
  const revoked = { revokedAt: expect.any(String) };
  expect(await board.certificates()).toMatchObject([revoked, revoked]);
  expect((await app.api.get('/devices/stolen/desired')).desired.connection).toBeUndefined();
});
