import { readRelease } from '@sublet/api/releases/rules/release-file';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { addTasks, countedTicks } from '../metering/fixture.ts';
import { approved } from '../programs/fixture.ts';
import { newKey, newRelease } from '../releases/fixture.ts';
import { altered, handBuiltImage, recordOf } from './attester.ts';
import { addAttester, followNews, listed, startAttestedFleet } from './fixture.ts';

const releaseKey = newKey();
let app;

beforeAll(async () => {
  app = await startAttestedFleet();
  await app.api.post('/release-keys', { name: 'test', publicKey: releaseKey.publicPem });
});
afterAll(() => app.stop());

function releasedImage() {
  const file = newRelease(releaseKey);
  const { image, facts } = readRelease(file);
  return { digest: facts.digest, bytes: image, upload: () => app.api.post('/releases', file) };
}

test('an update is challenged once its trial is over', async () => {
  const device = await addAttester(app, 'updater');
  await device.answer();
  await device.check();
  const nonce = await device.nonce();
  const update = releasedImage();
  await update.upload();

  await device.boot(update, true);
  expect(await device.answer()).toMatchObject({ state: 'stale', cause: 'image_changed' });
  expect(await device.nonce()).toBe(nonce);
  expect(await listed(app, 'attestation=stale')).toContain('updater');

  await device.boot(update);
  expect((await device.desired()).attest.imageBytes).toBe(update.bytes.length);
  expect(await device.answer()).toMatchObject({ state: 'verified' });

  await device.boot(handBuiltImage());
  expect(await device.answer()).toMatchObject({ state: 'mismatched', cause: 'image_unknown' });
});

test('an unknown image is unverified and billed, until uploading it gets it checked', async () => {
  const image = releasedImage();
  const device = await addAttester(app, 'hand-built', { image, tasks: ['meter'] });
  expect((await device.desired()).attest.imageBytes).toBe(0);
  expect(await device.answer()).toMatchObject({ state: 'unverified', cause: 'image_unknown' });
  await device.send({}, { meter: 700 });
  expect(await countedTicks(app, 'device=hand-built')).toBe(700);

  await image.upload();
  await followNews(app);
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
    const device = await addAttester(app, id, { image });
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
  const device = await addAttester(app, 'no-size', { image });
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
  const device = await addAttester(app, 'resigned', { image: resigned });
  expect(await device.answer()).toMatchObject({ state: 'verified' });
  expect((await record(handBuiltImage())).status).toBe(409);
  expect((await record(resigned, 'other')).status).toBe(409);
});
