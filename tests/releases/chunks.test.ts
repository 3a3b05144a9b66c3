import { randomBytes } from 'node:crypto';
import { startApi } from '@sublet/api/api';
import { raiseDesiredVersions } from '@sublet/api/fleet/devices/locks';
import { createAnswerer } from '@sublet/api/releases/chunks/answerer';
import { Offers } from '@sublet/api/releases/chunks/offers';
import { PartCache } from '@sublet/api/releases/chunks/part-cache';
import { PART_BYTES } from '@sublet/api/releases/parts';
import { isSignedBy, readRelease } from '@sublet/api/releases/rules/release-file';
import { deviceTopic } from '@sublet/schemas/mqtt/topics';
import { CHUNK_HEADER_BYTES, MAX_CHUNK_BYTES } from '@sublet/schemas/mqtt/update';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { addDevice } from '../metering/fixture.ts';
import { startApp } from '../support/app.ts';
import { newKey, newRelease } from './fixture.ts';

const REPEAT_MS = 500;
const key = newKey();
let app;
let large;
let small;

beforeAll(async () => {
  app = await startApp();
  await app.api.post('/release-keys', { name: 'Key', publicKey: key.publicPem });
  large = await addRelease(2.5 * PART_BYTES);
  small = await addRelease(MAX_CHUNK_BYTES);
});
afterAll(() => app.stop());

async function addRelease(payloadBytes) {
  const file = newRelease(key, { payload: randomBytes(payloadBytes) });
  return { ...(await app.api.post('/releases', file)), image: readRelease(file).image };
}

async function offer(id, release) {
  await app.db.deleteFrom('update_offers').where('device_id', '=', id).execute();
  const row = { device_id: id, release_id: release.id, attempt: 7 };
  await app.db.insertInto('update_offers').values(row).execute();
  await raiseDesiredVersions(app.db, [id]);
}

async function addDownloader(id, offered) {
  const { client, end } = await addDevice(app, id, []);
  onTestFinished(end);
  await offer(id, offered);
  await client.subscribeAsync(deviceTopic(id, 'chunk'));
  const chunks = [];
  client.on('message', (_topic, chunk) => chunks.push(chunk));
  const send = (text) => client.publishAsync(deviceTopic(id, 'fetch'), text, { qos: 1 });
  const ask = ({ sha256 }, offset, size) => send(JSON.stringify({ sha256, offset, size }));

  /** Asks until it is answered, as a device does. */
  function fetch(release, offset, size) {
    const header = Buffer.from(release.sha256, 'hex').subarray(0, CHUNK_HEADER_BYTES);
    header.writeUInt32LE(offset, 8);
    return new Promise((resolve) => {
      const timer = setInterval(() => ask(release, offset, size), REPEAT_MS);
      client.on('message', function listener(_topic, chunk) {
        if (!header.equals(chunk.subarray(0, CHUNK_HEADER_BYTES))) return;
        client.off('message', listener);
        clearInterval(timer);
        resolve(chunk.subarray(CHUNK_HEADER_BYTES));
      });
      void ask(release, offset, size);
    });
  }

  async function download(release, size) {
    const parts = [];
    for (let offset = 0; offset < release.size; offset += size) {
      parts.push(await fetch(release, offset, size));
    }
    return Buffer.concat(parts);
  }
  return { chunks, send, ask, fetch, download };
}

/** The database, with a count of the queries made through it. */
function countingQueries() {
  const counted = { count: 0 };
  const db = app.db.withPlugin({
    transformQuery: ({ node }) => node,
    async transformResult({ result }) {
      counted.count++;
      return result;
    },
  });
  return { db, counted };
}

test("a device's desired state holds its offer, with a signature that covers it", async () => {
  await app.api.post('/devices', { id: 'offered' });
  const desired = async () => (await app.api.get('/devices/offered/desired')).desired;
  expect((await desired()).update).toBeUndefined();

  await offer('offered', large);
  const { update } = await desired();
  expect(update).toMatchObject({ attempt: 7, sha256: large.sha256, size: large.image.length });
  expect(isSignedBy({ facts: update, signature: update.signature }, key.point)).toBe(true);
});

test('devices get their own images whole, in chunks that straddle the stored parts', async () => {
  const [first, second] = [await addDownloader('a', large), await addDownloader('b', small)];
  const images = await Promise.all([first.download(large, 30_001), second.download(small, 16_384)]);

  expect(images[0].equals(large.image)).toBe(true);
  expect(images[1].equals(small.image)).toBe(true);
});

test('a request for another image, past the end or malformed gets nothing', async () => {
  const device = await addDownloader('muddled', small);
  const refused = [
    () => device.ask(large, 0, 100),
    () => device.ask(small, small.size, 100),
    () => device.ask(small, 2 ** 40, 100),
    () => device.ask(small, -1, 100),
    () => device.ask(small, 0, MAX_CHUNK_BYTES + 1),
    () => device.send('{'),
  ];
  // An answer to the good request that follows shows that the bad one has been dealt with.
  for (const [index, request] of refused.entries()) {
    await request();
    await device.fetch(small, index, 1);
  }

  const sizes = new Set(device.chunks.map((chunk) => chunk.length - CHUNK_HEADER_BYTES));
  expect(sizes).toEqual(new Set([1]));
});

test('an offer is found as soon as it is made, and is lost soon after it goes', async () => {
  const offers = new Offers(app.db);
  await app.api.post('/devices', { id: 'late' });
  expect(await offers.isOffered('late', small.sha256)).toBe(false);

  await offer('late', small);
  expect(await offers.isOffered('late', small.sha256)).toBe(true);
  expect(await offers.isOffered('late', large.sha256)).toBe(false);

  await app.db.deleteFrom('update_offers').where('device_id', '=', 'late').execute();
  await expect.poll(() => offers.recent('late', small.sha256)).toBeUndefined();
});

test('a part is read once while it is in use, and the least used makes room', async () => {
  const { db, counted } = countingQueries();
  const cache = new PartCache(db, 2 * PART_BYTES);
  const read = (part) => cache.slices(large.id, part * PART_BYTES, part * PART_BYTES + 10);

  await Promise.all([0, 0, 1, 0].map(read));
  expect(counted.count).toBe(2);
  await Promise.all([2, 0].map(read));
  expect(counted.count).toBe(3);
  await read(1);
  expect(counted.count).toBe(4);
});

function answererSending(send) {
  const failures = [];
  const offers = new Offers(app.db);
  const onFailure = (error) => failures.push(error);
  const hear = createAnswerer({ offers, cache: new PartCache(app.db), send, onFailure });
  const ask = (id, offset, size) =>
    hear(id, Buffer.from(JSON.stringify({ sha256: small.sha256, offset, size })));
  onTestFinished(() => expect(failures).toEqual([]));
  return { ask, offers };
}

test('while the connection is full, few chunks are made, and each device keeps one request', async () => {
  const ids = Array.from({ length: 10 }, (_, index) => `queued-${index}`);
  for (const id of ids) {
    await app.api.post('/devices', { id });
    await offer(id, small);
  }
  const sent = [];
  let makeRoom;
  const room = new Promise((resolve) => (makeRoom = resolve));
  const { ask, offers } = answererSending((id, chunk) => {
    sent.push(`${id}@${chunk.readUInt32LE(8)}`);
    return room;
  });

  for (const id of ids) ask(id, 0, 10);
  await expect.poll(() => sent).toHaveLength(4);
  for (let offset = 1; offset <= 50; offset++) ask('queued-9', offset, 10);
  await offers.isOffered('nobody', small.sha256);
  expect(sent).toHaveLength(4);

  makeRoom();
  await expect.poll(() => sent).toContain('queued-9@50');
  expect(sent).toHaveLength(ids.length);
});

test('a device that asks without end gets about twice the image, and then a trickle', async () => {
  await app.api.post('/devices', { id: 'greedy' });
  await offer('greedy', small);
  let sentBytes = 0;
  const { ask } = answererSending(async (_id, chunk) => (sentBytes += chunk.length));

  ask('greedy', 0, MAX_CHUNK_BYTES);
  await expect.poll(() => sentBytes).toBeGreaterThan(0);
  for (let count = 0; count < 1000; count++) {
    ask('greedy', 0, MAX_CHUNK_BYTES);
    await new Promise(setImmediate);
  }

  expect(sentBytes).toBeGreaterThan(2 * small.size);
  expect(sentBytes).toBeLessThan(100 * MAX_CHUNK_BYTES);
});

test('another process takes over a download', async () => {
  const device = await addDownloader('patient', large);
  const other = await startApi({ ...app.config, roles: ['jobs'] });
  onTestFinished(other.stop);
  await device.fetch(large, 0, 100);

  await app.stopApi();
  expect((await device.download(large, MAX_CHUNK_BYTES)).equals(large.image)).toBe(true);
});
