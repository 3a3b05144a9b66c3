import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ensurePki, loadAuthority } from '@sublet/api/pki/authority';
import { connectAsync } from 'mqtt';
import { afterEach, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { startServices } from '../support/services.ts';

const NOT_AUTHORISED = 135;

let services;
let authority;

beforeEach(async () => {
  services = await startServices();
  authority = await loadAuthority(services.env.SUBLET_PKI_DIR);
});
afterEach(() => services.stop());

/** A client that notes the topic of each message it gets, from the first. */
async function connect(url, options) {
  const topics = [];
  const client = await connectAsync(
    url,
    {
      protocolVersion: 5,
      reconnectPeriod: 0,
      customHandleAcks(topic, _message, _packet, done) {
        topics.push(topic);
        done(0);
      },
      ...options,
    },
    false,
  );
  client.on('error', () => undefined);
  onTestFinished(() => void client.end(true));
  return Object.assign(client, { topics });
}

const enrol = (deviceId) => authority.issueDeviceCertificate({ deviceId, now: new Date() });

const connectWith = ({ certPem, keyPem }, options = {}) =>
  connect(services.env.SUBLET_DEVICE_MQTT_URL, {
    ca: authority.caPem,
    cert: certPem,
    key: keyPem,
    ...options,
  });

const connectDevice = async (id, options) => connectWith(await enrol(id), options);

const connectService = (options) =>
  connect(services.env.MQTT_URL, { clientId: 'sublet:test', ...options });

const publish = (client, topic, options) =>
  client.publishAsync(`sublet/v1/${topic}`, '{}', { qos: 1, ...options });

const canConnect = (credentials) =>
  connectWith(credentials).then(
    () => true,
    () => false,
  );

describe('a device', () => {
  test('publishes its own report, status and data, and nothing else', async () => {
    const service = await connectService();
    await service.subscribeAsync('sublet/v1/#', { qos: 1 });
    const device = await connectDevice('a', { username: 'b', clientId: 'b' });

    for (const topic of ['b/report', 'b/desired', 'a/desired', 'a/ack', 'a/report/x']) {
      await expect(publish(device, topic)).rejects.toMatchObject({ code: NOT_AUTHORISED });
    }
    for (const topic of ['a/report', 'a/status', 'a/data']) await publish(device, topic);

    await expect
      .poll(() => service.topics)
      .toEqual(['sublet/v1/a/report', 'sublet/v1/a/status', 'sublet/v1/a/data']);
  });

  test("cannot leave a will on another's topic", async () => {
    const service = await connectService();
    await service.subscribeAsync('sublet/v1/+/status', { qos: 1 });

    for (const owner of ['b', 'a']) {
      const will = { topic: `sublet/v1/${owner}/status`, payload: '{}', qos: 1 };
      const device = await connectDevice('a', { will }).catch(() => undefined);
      device?.stream.destroy();
    }
    await expect.poll(() => service.topics).toEqual(['sublet/v1/a/status']);
  });

  test.each(['a', 'sublet'])('named %s reads only its own desired state and acks', async (id) => {
    const service = await connectService();
    await publish(service, 'b/desired', { retain: true });
    const device = await connectDevice(id);
    const received = new Set();
    device.on('message', (topic) => received.add(topic.replace('sublet/v1/', '')));
    const filters = ['#', 'sublet/v1/+/+', 'sublet/v1/b/desired', '$share/g/sublet/#', '$SYS/#'];
    for (const filter of filters) await device.subscribeAsync(filter, { qos: 1 });

    const own = [`${id}/desired`, `${id}/ack`];
    for (const topic of ['b/desired', 'b/ack', 'b/report', `${id}/report`, ...own]) {
      await publish(service, topic);
    }
    await expect.poll(() => received).toContain(`${id}/ack`);
    expect(received).toEqual(new Set(own));
  });

  test('does not displace a service or another device by asking for its client id', async () => {
    const service = await connectService();
    const neighbour = await connectDevice('b');
    await connectDevice('a', { clientId: 'sublet:test' });
    await connectDevice('a', { clientId: 'b' });

    await service.subscribeAsync('sublet/v1/+/report', { qos: 1 });
    await publish(neighbour, 'b/report');
    await expect.poll(() => service.topics).toEqual(['sublet/v1/b/report']);
  });

  test('is refused without a certificate, even with the password of the services', async () => {
    const { username, password } = new URL(services.env.MQTT_URL);
    await expect(
      connectWith({}, { username: decodeURIComponent(username), password }),
    ).rejects.toThrow();
  });

  test("is refused with another authority's certificate", async () => {
    const dir = await mkdtemp(join(tmpdir(), 'sublet-foreign-'));
    onTestFinished(() => rm(dir, { recursive: true }));
    await ensurePki(dir, []);
    const foreign = await loadAuthority(dir);

    const stranger = await foreign.issueDeviceCertificate({ deviceId: 'a', now: new Date() });
    expect(await canConnect(stranger)).toBe(false);
    expect(await canConnect(await enrol('a'))).toBe(true);
  });

  test('is refused once revoked, by each of several lists in a row', async () => {
    const devices = await Promise.all(['a', 'b', 'c'].map(enrol));
    const now = new Date();
    const revoked = [];
    for (const device of devices) {
      expect(await canConnect(device)).toBe(true);
      revoked.push({ serial: device.serial, revokedAt: now });
      await authority.writeRevocationList(revoked, now);
      await expect.poll(() => canConnect(device)).toBe(false);
    }
    expect(await canConnect(await enrol('a'))).toBe(true);
  });
});

describe('a service', () => {
  const session = { clean: false, properties: { sessionExpiryInterval: 3600 } };

  test('needs its password', async () => {
    const { host, username } = new URL(services.env.MQTT_URL);
    const refusal = { code: NOT_AUTHORISED };
    await expect(connect(`mqtt://${host}`)).rejects.toMatchObject(refusal);
    await expect(connect(`mqtt://${username}:wrong@${host}`)).rejects.toMatchObject(refusal);
  });

  test("reads the broker's count of dropped messages", async () => {
    const service = await connectService();
    await service.subscribeAsync('$SYS/broker/publish/messages/dropped', { qos: 1 });
    await expect.poll(() => service.topics).not.toEqual([]);
  });

  test('gets a message over the limit of the API, to count it', async () => {
    const service = await connectService();
    await service.subscribeAsync('sublet/v1/+/report', { qos: 1 });
    const device = await connectDevice('a');
    await device.publishAsync('sublet/v1/a/report', Buffer.alloc(200_000), { qos: 1 });
    await expect.poll(() => service.topics).toHaveLength(1);
  });

  test('is sent a whole batch before it acknowledges any of it', async () => {
    const batch = 40_000;
    let received = 0;
    const service = await connectService({ properties: { receiveMaximum: 65_535 } });
    service.handleMessage = (_packet, done) => {
      received++;
      done(new Error('withhold the acknowledgement'));
    };
    await service.subscribeAsync('$share/g/sublet/v1/+/report', { qos: 1 });

    const device = await connectDevice('a');
    for (let sent = 0; sent < batch; sent += 1000) {
      await Promise.all(Array.from({ length: 1000 }, () => publish(device, 'a/report')));
    }
    await expect.poll(() => received).toBe(batch);
  });

  test.each([
    ['a reload', '$share/g/sublet/v1/+/report', false],
    // Not shared: Mosquitto 2.0 does not save shared subscriptions.
    ['a restart and a reload', 'sublet/v1/+/report', true],
  ])('gets what arrived while it was away, across %s', async (_name, filter, restart) => {
    const before = await connectService(session);
    await before.subscribeAsync(filter, { qos: 1 });
    await before.endAsync();

    if (restart) {
      await services.broker.stop();
      await services.broker.start();
    }
    await publish(await connectDevice('a'), 'a/report');
    const lost = await enrol('lost');
    const now = new Date();
    await authority.writeRevocationList([{ serial: lost.serial, revokedAt: now }], now);
    await expect.poll(() => canConnect(lost)).toBe(false);
    await publish(await connectDevice('b'), 'b/report');

    const after = await connectService(session);
    await expect.poll(() => after.topics).toEqual(['sublet/v1/a/report', 'sublet/v1/b/report']);
  });

  test("loses nothing to a device's shared subscription under another name", async () => {
    const service = await connectService();
    await service.subscribeAsync('$share/g/sublet/v1/+/report', { qos: 1 });
    const device = await connectDevice('a');
    await device.subscribeAsync('$share/guess/sublet/v1/+/report', { qos: 1 });

    const neighbour = await connectDevice('b');
    for (let sent = 0; sent < 10; sent++) await publish(neighbour, 'b/report');
    await expect.poll(() => service.topics).toHaveLength(10);
  });
});
