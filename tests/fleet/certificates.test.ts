import { constants } from 'node:crypto';
import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import { connect as connectTls } from 'node:tls';
import { pkiFiles } from '@sublet/api/pki/files';
import { generateKeys, P256 } from '@sublet/api/pki/keys';
import { x509 } from '@sublet/api/pki/x509';
import { MqttClient } from 'mqtt';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type App, startApp } from '../support/app.ts';
import { connectDevice } from '../support/device.ts';
import { enrol, readDevice, statusesOf, withKey } from './helpers.ts';

let app: App;
beforeAll(async () => {
  app = await startApp();
});
afterAll(() => app.stop());

const connect = (device, options?) => connectDevice(device.mqttUrl, device, options);
const rotate = async ({ id }, body = {}) =>
  withKey(await app.api.post(`/devices/${id}/certificates`, body));

async function stateOf({ id, serial }) {
  const { certificates } = await readDevice(app, id);
  return certificates.find((certificate) => certificate.serial === serial)?.state;
}

const untilEnforced = (device) => expect.poll(() => stateOf(device)).toBe('revoked');

function openTls({ mqttUrl, credentials }, options = {}) {
  const { hostname, port } = new URL(mqttUrl);
  const socket = connectTls({ host: hostname, port: Number(port), ...credentials, ...options });
  return socket.on('error', () => undefined);
}

/** Whether the broker accepts an MQTT connection over this socket. */
async function admits(socket) {
  if (socket.destroyed) return false;
  const client = new MqttClient(() => socket, { reconnectPeriod: 0 });
  const admitted = await new Promise((resolve) => {
    client.on('connect', () => resolve(true));
    client.on('close', () => resolve(false));
    client.on('error', () => resolve(false));
  });
  await client.endAsync();
  return admitted;
}

test('a device that sends a CSR is given no key, and connects with its own', async () => {
  const { keys, keyPem } = await generateKeys();
  const request = await x509.Pkcs10CertificateRequestGenerator.create({
    name: 'CN=another',
    keys,
    signingAlgorithm: P256,
  });
  const device = await app.api.post('/devices', { id: 'own-key', csr: request.toString('pem') });
  expect(device.credentials).not.toHaveProperty('key');
  expect(await admits(openTls(device, { key: keyPem }))).toBe(true);
});

describe('rotation', () => {
  test('leaves the old certificate working', async () => {
    const old = await enrol(app);
    const renewed = await rotate(old);
    expect(await admits(openTls(old))).toBe(true);
    expect(await admits(openTls(renewed))).toBe(true);
  });

  test('can revoke the old one, and the device returns with the new', async () => {
    const old = await enrol(app);
    const { client } = await connect(old);
    const renewed = await rotate(old, { revokeOthers: true });
    await untilEnforced(old);
    await expect.poll(() => client.connected).toBe(false);
    expect(await admits(openTls(old))).toBe(false);
    expect(await admits(openTls(renewed))).toBe(true);
  });

  test('stops at four valid certificates, also under a race', async () => {
    const { id } = await enrol(app);
    const answers = await Promise.all(
      [1, 2, 3, 4, 5].map(() => app.api.send('POST', `/devices/${id}/certificates`, {})),
    );
    expect(statusesOf(answers)).toEqual([201, 201, 201, 409, 409]);
  });
});

describe('revocation', () => {
  test('ends the connection of a client that reconnects at once, and no other', async () => {
    const device = await enrol(app);
    const bystander = await connect(await enrol(app));
    const { client } = await connect(device, { reconnectPeriod: 10 });
    let refusals = 0;
    client.on('error', () => undefined);
    client.on('close', () => (refusals += 1));

    await app.api.post(`/devices/${device.id}/certificates/${device.serial}/revoke`);
    await untilEnforced(device);
    await expect.poll(() => refusals).toBeGreaterThan(5);
    expect(client.connected).toBe(false);
    expect(bystander.client.connected).toBe(true);
    await Promise.all([client.endAsync(true), bystander.end()]);
  });

  test.each([
    ['TLS 1.3 ticket', { minVersion: 'TLSv1.3' }],
    ['TLS 1.2 ticket', { maxVersion: 'TLSv1.2' }],
    ['TLS 1.2 session id', { maxVersion: 'TLSv1.2', secureOptions: constants.SSL_OP_NO_TICKET }],
  ])('keeps out a client that resumes by %s', async (_, options) => {
    const device = await enrol(app);
    const first = openTls(device, options);
    const [[session]] = await Promise.all([once(first, 'session'), admits(first)]);

    const resumed = openTls(device, { ...options, session });
    await once(resumed, 'secureConnect');
    expect(resumed.isSessionReused()).toBe(true);
    expect(await admits(resumed)).toBe(true);

    await app.api.post(`/devices/${device.id}/revoke`);
    await untilEnforced(device);
    expect(await admits(openTls(device, { ...options, session }))).toBe(false);
  });

  describe('of a client that finished its handshake before, and speaks only after', () => {
    async function connectLate(device) {
      const waiting = openTls(device);
      await once(waiting, 'session');
      await app.api.post(`/devices/${device.id}/certificates/${device.serial}/revoke`);
      await untilEnforced(device);
      const client = new MqttClient(() => waiting, { reconnectPeriod: 0 });
      await once(client, 'connect');
      return client;
    }

    test('ends its connection at the first recheck', async () => {
      const client = await connectLate(await enrol(app));
      await expect.poll(() => client.connected).toBe(false);
    });

    test('ends it at the last recheck if the device has another certificate', async () => {
      const device = await enrol(app);
      await rotate(device);
      const client = await connectLate(device);

      const anHourAgo = new Date(Date.now() - 3_600_000);
      await app.db
        .updateTable('device_certificates')
        .set({ enforced_at: anHourAgo, recheck_at: anHourAgo })
        .where('serial', '=', device.serial)
        .execute();
      await expect.poll(() => client.connected).toBe(false);
    });
  });

  test('follows from archiving, and outlasts a restore', async () => {
    const device = await enrol(app);
    await app.api.post(`/devices/${device.id}/archive`);
    expect((await app.api.send('POST', `/devices/${device.id}/certificates`, {})).status).toBe(409);
    await app.api.post(`/devices/${device.id}/restore`);
    await untilEnforced(device);
    expect(await admits(openTls(device))).toBe(false);
    expect(await admits(openTls(await rotate(device)))).toBe(true);
  });

  test("does not reach another device's certificate", async () => {
    const [one, other] = [await enrol(app), await enrol(app)];
    const answer = await app.api.send(
      'POST',
      `/devices/${one.id}/certificates/${other.serial}/revoke`,
    );
    expect(answer.status).toBe(404);
    expect(await stateOf(other)).toBe('valid');
  });

  test('is finished after a crash that followed the commit', async () => {
    const device = await enrol(app);
    const { client } = await connect(device);
    await app.stopApi();
    await app.db
      .updateTable('device_certificates')
      .set({ revoked_at: new Date() })
      .where('serial', '=', device.serial)
      .execute();
    await app.startApi();
    await untilEnforced(device);
    await expect.poll(() => client.connected).toBe(false);
  });

  test('waits for a broker that is down', async () => {
    const device = await enrol(app);
    const listPath = pkiFiles(app.config.pkiDir).revocationList;
    const listBefore = await readFile(listPath, 'utf8');
    await app.broker.kill();
    await app.api.post(`/devices/${device.id}/revoke`);
    await expect.poll(() => readFile(listPath, 'utf8')).not.toBe(listBefore);
    expect(await stateOf(device)).toBe('revoking');

    await app.broker.start();
    await untilEnforced(device);
    expect(await admits(openTls(device))).toBe(false);
  });

  test('is put back in a list that was restored from an older backup', async () => {
    const device = await enrol(app);
    const listPath = pkiFiles(app.config.pkiDir).revocationList;
    const olderList = await readFile(listPath);
    await app.api.post(`/devices/${device.id}/revoke`);
    await untilEnforced(device);

    await app.stopApi();
    await app.broker.stop();
    await writeFile(listPath, olderList);
    await app.broker.start();
    expect(await admits(openTls(device))).toBe(true);
    await app.startApi();
    await expect.poll(() => admits(openTls(device))).toBe(false);
  });
});
