import { evaluateAlerts } from '@sublet/api/alerts/evaluate';
import { challengeChanged, challengeScheduled } from '@sublet/api/attestation/schedule';
import { readRelease } from '@sublet/api/releases/rules/release-file';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '@sublet/schemas/durations';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { addDevice, addTasks, countedTicks, report } from '../metering/fixture.ts';
import { approved } from '../programs/fixture.ts';
import { newKey, newRelease } from '../releases/fixture.ts';
import { startApp } from '../support/app.ts';
import { asTenant } from '../support/people.ts';
import { untilChecked } from '../support/receipts.ts';
import { altered, answerTo, handBuiltImage, inventoryOf, recordOf, sha256Of } from './attester.ts';

const factory = handBuiltImage();
const releaseKey = newKey();
let app;

beforeAll(async () => {
  app = await startApp();
  await addTasks(app, 'meter', 'noise', 'air');
  await app.api.post('/fleets/default/images', recordOf(factory));
  await app.api.post('/release-keys', { name: 'test', publicKey: releaseKey.publicPem });
});
afterAll(() => app.stop());

const timing = (laterMs = 0) => ({ now: new Date(Date.now() + laterMs), intervalMs: DAY_MS });
const listed = async (query) => (await app.api.get(`/devices?${query}`)).items.map(({ id }) => id);

function releasedImage() {
  const file = newRelease(releaseKey);
  const { image, facts } = readRelease(file);
  return { digest: facts.digest, bytes: image, upload: () => app.api.post('/releases', file) };
}

/** The job would get there within a second. */
async function followNews() {
  await expect
    .poll(async () => {
      await challengeChanged(app.db, timing());
      return app.db.selectFrom('attestation_news').selectAll().execute();
    })
    .toEqual([]);
}

/** A device that has reported its image, and answers only when the test says so. */
async function addAttester(id, { image = factory, tasks = [], running = [] } = {}) {
  const connection = await addDevice(app, id, tasks);
  let heard;
  let seq = 0;
  await connection.listenForDesired((state) => (heard = state));

  const device = {
    image,
    connection,
    async desired() {
      const { desiredVersion } = await app.api.get(`/devices/${id}`);
      await expect.poll(() => heard?.version, { interval: 10 }).toBe(desiredVersion);
      return heard;
    },
    async send(change, ticks = {}) {
      seq += 1;
      const desiredVersion = (await device.desired()).version;
      await connection.report(report(seq, seq * MINUTE_MS, ticks, { desiredVersion, ...change }));
      await untilChecked(app.db);
      await followNews();
    },
    async boot(next, onTrial = false) {
      device.image = next;
      await device.send({ inventory: inventoryOf(next, running, onTrial) });
    },
    async sign(change = {}) {
      const { attest } = await device.desired();
      const { key } = connection.credentials;
      return answerTo(attest, { id, key, image: device.image, ...change });
    },
    async answer(change = {}) {
      await device.send({ attestation: await device.sign(change) });
      return device.state();
    },
    nonce: async () => (await device.desired()).attest?.nonce,
    state: () => app.api.get(`/devices/${id}/attestation`),
    check: () => app.api.post('/devices/attestation/check', { devices: { ids: [id] } }),
    async events() {
      const { items } = await app.api.get(`/devices/${id}/timeline`);
      return items.map(({ kind }) => kind).filter((kind) => kind.startsWith('attestation'));
    },
  };
  await device.boot(image);
  return device;
}

test('a new device is challenged and verified, and a challenge changes nothing else', async () => {
  const device = await addAttester('honest', { tasks: ['meter'] });
  const first = await device.desired();
  expect(first.attest).toEqual({
    nonce: expect.stringMatching(/^[0-9a-f]{32}$/),
    imageBytes: 2000,
  });
  expect(await device.state()).toMatchObject({ state: 'unverified', cause: 'never_answered' });
  expect(await listed('attestation=unverified')).toContain('honest');

  const hash = sha256Of(factory.bytes);
  expect(await device.answer()).toMatchObject({
    state: 'verified',
    awaitedSince: null,
    measurement: { expectedSha256: hash, measuredSha256: hash },
  });
  expect(await listed('attestation=verified')).toContain('honest');
  expect(await listed('attestation=unverified')).not.toContain('honest');

  const ban = await app.api.post('/bans', {
    task: 'meter',
    devices: { ids: ['honest'] },
    reason: 'Test',
  });
  await device.send({});
  const before = await device.desired();
  const banBefore = await app.api.get(`/bans/${ban.id}`);
  expect(await device.check()).toEqual({ selected: 1, changed: 1 });

  const after = await device.desired();
  expect(after.attest.nonce).not.toBe(first.attest.nonce);
  expect(after.version).toBeGreaterThan(before.version);
  expect({ ...after, version: before.version, attest: before.attest }).toEqual(before);
  expect(await app.api.get(`/bans/${ban.id}`)).toEqual(banBefore);
  expect((await app.api.get('/placements?device=honest')).items).toMatchObject([
    { pending: false },
  ]);
  await device.answer();
  expect(await device.events()).toEqual(['attestation.check', 'attestation_verified']);
});

test('firmware without the service is never challenged', async () => {
  const device = await addDevice(app, 'plain', []);
  await device.report(
    report(1, 1000, {}, { inventory: { ...inventoryOf(factory), services: [] } }),
  );
  await followNews();

  const devices = { ids: ['plain'] };
  expect(await app.api.post('/devices/attestation/check', { devices })).toMatchObject({
    changed: 0,
  });
  expect((await app.api.get('/devices/plain/desired')).desired.attest).toBeUndefined();
  expect(await app.api.get('/devices/plain/attestation')).toMatchObject({ cause: 'unsupported' });
});

test('a replayed answer refreshes nothing, and is a mismatch once the device knows better', async () => {
  const device = await addAttester('replayer');
  const old = {
    attestation: await device.sign(),
    desiredVersion: (await device.desired()).version,
  };
  await device.send(old);
  const { verifiedAt } = await device.state();
  await device.check();

  await device.send(old);
  const late = await device.state();
  expect(late).toMatchObject({ state: 'verified', verifiedAt, refusedReplays: 1 });
  expect(late.awaitedSince).not.toBeNull();

  await device.send({ attestation: old.attestation });
  expect(await device.state()).toMatchObject({ state: 'mismatched', cause: 'replayed' });
  expect(await device.answer()).toMatchObject({ state: 'mismatched' });
  await device.check();
  expect(await device.answer()).toMatchObject({ state: 'verified', refusedReplays: 2 });
  expect(await device.events()).toContain('attestation_replayed');
});

test("another device's key, and another task's program, are mismatches", async () => {
  const device = await addAttester('borrower');
  const other = await addDevice(app, 'lender', []);
  const wrongKey = await device.answer({ key: other.credentials.key });
  expect(wrongKey).toMatchObject({ state: 'mismatched', cause: 'wrong_key', measurement: null });

  const { sha256 } = await approved(app, 'meter');
  await device.check();
  expect(await device.answer({ programs: [{ task: 'noise', sha256 }] })).toMatchObject({
    cause: 'program_unknown',
    measurement: { programs: [{ task: 'noise', isUploaded: false }] },
  });
  await device.check();
  expect(await device.answer({ programs: [{ task: 'meter', sha256 }] })).toMatchObject({
    state: 'verified',
  });
});

test('an update is challenged once its trial is over', async () => {
  const device = await addAttester('updater');
  await device.answer();
  await device.check();
  const nonce = await device.nonce();
  const update = releasedImage();
  await update.upload();

  await device.boot(update, true);
  expect(await device.answer()).toMatchObject({ state: 'stale', cause: 'image_changed' });
  expect(await device.nonce()).toBe(nonce);
  expect(await listed('attestation=stale')).toContain('updater');

  await device.boot(update);
  expect((await device.desired()).attest.imageBytes).toBe(update.bytes.length);
  expect(await device.answer()).toMatchObject({ state: 'verified' });

  await device.boot(handBuiltImage());
  expect(await device.answer()).toMatchObject({ state: 'mismatched', cause: 'image_unknown' });
});

test('an unknown image is unverified and billed, until uploading it gets it checked', async () => {
  const image = releasedImage();
  const device = await addAttester('hand-built', { image, tasks: ['meter'] });
  expect((await device.desired()).attest.imageBytes).toBe(0);
  expect(await device.answer()).toMatchObject({ state: 'unverified', cause: 'image_unknown' });
  await device.send({}, { meter: 700 });
  expect(await countedTicks(app, 'device=hand-built')).toBe(700);

  await image.upload();
  await followNews();
  expect(await device.answer()).toMatchObject({ state: 'verified' });
});

/** One digest with two files, of which the longer is asked about first. */
async function signedLater() {
  const plain = handBuiltImage();
  const signed = { ...plain, bytes: Buffer.concat([plain.bytes, Buffer.alloc(96, 1)]) };
  for (const file of [plain, signed]) await app.api.post('/fleets/default/images', recordOf(file));
  return plain;
}

test.each([
  ['board', 'reads on into erased flash', Buffer.alloc(500, 0xff)],
  ['virtual', 'stops at the end of its file', Buffer.alloc(0)],
])(
  'a %s device that %s is asked for the other size, and then for that first',
  async (id, _, rest) => {
    const plain = await signedLater();
    const image = { ...plain, bytes: Buffer.concat([plain.bytes, rest]) };
    const device = await addAttester(id, { image });
    expect((await device.desired()).attest.imageBytes).toBe(2096);
    expect(await device.answer()).toMatchObject({ state: 'unverified' });
    expect(await device.answer()).toMatchObject({ state: 'verified' });

    await device.check();
    expect((await device.desired()).attest.imageBytes).toBe(2000);
  },
);

test('failing at every size is a mismatch, which ends the asking and can stay waived', async () => {
  const plain = await signedLater();
  const image = { ...plain, bytes: Buffer.concat([plain.bytes, Buffer.alloc(500, 0xff)]) };
  const device = await addAttester('no-size', { image });
  await device.answer();
  await device.answer();
  device.image = altered(image);

  await device.check();
  expect(await device.answer()).toMatchObject({ state: 'verified' });
  const nonce = await device.nonce();
  expect(await device.answer()).toMatchObject({ state: 'mismatched', cause: 'image_altered' });
  expect(await device.nonce()).toBe(nonce);

  await app.api.post('/devices/attestation/waive', { devices: { ids: ['no-size'] } });
  await device.check();
  await device.answer();
  expect(await device.answer()).toMatchObject({
    awaitedSince: null,
    waiver: { by: expect.any(String) },
  });
});

test('another file of a recorded image can be recorded after its program is revoked', async () => {
  await addTasks(app, 'recalled');
  const { id } = await approved(app, 'recalled');
  const built = handBuiltImage();
  const resigned = altered(built);
  const programs = [{ id, flashBytes: 100 }];
  const record = (image, fleet = 'default') =>
    app.api.send('POST', `/fleets/${fleet}/images`, { ...recordOf(image), programs });
  await record(built);
  await app.api.post(`/programs/${id}/revoke`, { reason: 'Test' });
  await app.api.post('/fleets', { id: 'other', name: 'Other' });

  expect((await record(resigned)).status).toBeLessThan(300);
  const device = await addAttester('resigned', { image: resigned });
  expect(await device.answer()).toMatchObject({ state: 'verified' });
  expect((await record(handBuiltImage())).status).toBe(409);
  expect((await record(resigned, 'other')).status).toBe(409);
});

test('an altered image holds usage until it is reviewed, even past a good answer', async () => {
  const device = await addAttester('tampered', { tasks: ['meter'] });
  const holds = async () => (await app.api.get('/holds?device=tampered')).items;
  await device.send({}, { meter: 100 });
  expect(await device.answer({ image: altered(factory) })).toMatchObject({
    state: 'mismatched',
    cause: 'image_altered',
    measurement: {
      expectedSha256: sha256Of(factory.bytes),
      measuredSha256: sha256Of(altered(factory).bytes),
    },
  });
  expect(await device.events()).toEqual(['attestation_mismatched']);

  await device.send({}, { meter: 300 });
  expect(await holds()).toMatchObject([{ cause: 'attestation_failed', heldTicks: '200' }]);
  await device.send({}, { meter: 9_000_000 });
  expect(await holds()).toMatchObject([{ cause: 'exceeds_span' }]);

  await device.check();
  expect(await device.answer()).toMatchObject({ state: 'verified' });
  await device.send({}, { meter: 400 });
  expect(await holds()).toMatchObject([{ cause: 'attestation_failed', heldTicks: '300' }]);
  expect(await countedTicks(app, 'device=tampered')).toBe(100);

  const review = { decision: 'accept', cause: 'attestation_failed', device: 'tampered' };
  await app.api.post('/holds/review', review);
  await device.send({}, { meter: 450 });
  expect(await holds()).toEqual([]);
  expect(await countedTicks(app, 'device=tampered')).toBe(450);
});

test('a mismatch alerts until it is waived, and a different one ends the waiver', async () => {
  async function alertsAfter(...minutes) {
    for (const { now } of minutes.map((minute) => timing(minute * MINUTE_MS))) {
      await evaluateAlerts(app, { committedAt: now, watchedSince: now, droppedAt: null }, now);
    }
    return (await app.api.get('/alerts?state=open&kind=attestation_failed')).items;
  }
  const device = await addAttester('waived', { tasks: ['meter'] });
  await device.answer({ image: altered(factory) });
  expect(await alertsAfter(0)).toMatchObject([
    { severity: 'critical', devices: expect.arrayContaining(['waived']) },
  ]);

  const devices = { filter: { attestation: 'mismatched' } };
  await app.api.post('/devices/attestation/waive', { devices });
  expect(await alertsAfter(0, 2)).toEqual([]);
  await device.check();
  expect(await device.answer({ image: altered(factory) })).toMatchObject({
    state: 'mismatched',
    waiver: { by: expect.any(String) },
  });
  await device.send({}, { meter: 50 });

  await device.answer({ key: newKey().privateKey });
  await device.send({}, { meter: 80 });
  expect(await device.state()).toMatchObject({ cause: 'wrong_key', waiver: null });
  expect(await countedTicks(app, 'device=waived')).toBe(50);
});

test('a tenant sees where its own program is attested, and nothing of its co-tenant', async () => {
  const [own, theirs] = [await approved(app, 'air'), await approved(app, 'noise')];
  const programs = [own, theirs].map(({ task, sha256 }) => ({ task, sha256 }));
  const running = [own, theirs].map(({ task, id }) => ({ task, program: id, state: 'ready' }));
  const host = (id) => addAttester(id, { tasks: ['air', 'noise'], running });
  const [good, bad, moved] = await Promise.all(['h1', 'h2', 'h3', 'h4'].map(host));
  await Promise.all([
    good.answer({ programs }),
    bad.answer({ programs, image: altered(factory) }),
    moved.answer({ programs }).then(() => moved.boot(handBuiltImage())),
  ]);

  const api = await asTenant(app, 'air-co');
  const counts = { attested: 1, stale: 1, mismatched: 1, notChecked: 1 };
  expect(await api.get('/tasks/air/attestation')).toEqual({
    programs: [{ id: own.id, label: null, sha256: own.sha256, ...counts }],
    withoutProgram: 0,
    mismatchedWithoutProgram: 0,
  });
  expect((await api.send('GET', '/tasks/noise/attestation')).status).toBe(404);
  expect((await api.send('GET', '/devices/h1/attestation')).status).toBe(403);
});

// Last, since it moves every device's schedule on.
test('the schedule passes over devices that are offline or have not heard the last challenge', async () => {
  const devices = await Promise.all(['due', 'away', 'deaf'].map((id) => addAttester(id)));
  const [due, away] = devices;
  await Promise.all([due.answer(), away.answer()]);
  for (const state of ['online', 'offline']) {
    await away.connection.publish('status', { state, connection: 'c1' });
  }
  await expect.poll(() => listed('presence=offline')).toContain('away');
  const nonces = () => Promise.all(devices.map((device) => device.nonce()));
  const before = await nonces();

  await challengeScheduled(app.db, timing(19 * HOUR_MS));
  expect(await nonces()).toEqual(before);
  await challengeScheduled(app.db, timing(DAY_MS));
  expect((await nonces()).map((nonce, at) => nonce !== before[at])).toEqual([true, false, false]);

  const backdate = (id, column, agoMs) =>
    app.db
      .updateTable('attestations')
      .set(column, new Date(Date.now() - agoMs))
      .where('device_id', '=', id)
      .execute();
  const { verifiedAt } = await away.state();
  const stored = app.db.selectFrom('attestations').select('stale_at');
  expect(await stored.where('device_id', '=', 'away').execute()).toEqual([
    { stale_at: new Date(Date.parse(verifiedAt) + 2 * DAY_MS) },
  ]);
  await backdate('due', 'awaited_since', 7 * HOUR_MS);
  await backdate('away', 'stale_at', 1000);
  expect(await due.state()).toMatchObject({ state: 'stale', cause: 'unanswered' });
  expect(await away.state()).toMatchObject({ state: 'stale', cause: 'too_old' });
  expect(await due.answer()).toMatchObject({ state: 'verified' });
});
