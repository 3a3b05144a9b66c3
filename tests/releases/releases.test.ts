import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { readImage } from '@sublet/api/releases/rules/image';
import { signImage } from '@sublet/api/releases/rules/release-file';
import { DEFAULT_SLOT_BYTES } from '@sublet/api/releases/rules/slot';
import { MAX_RELEASE_BYTES, TRAILER_BYTES, TRUSTS_NO_KEY } from '@sublet/schemas/http/releases';
import { sql } from 'kysely';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { addDevice, addTasks, report } from '../metering/fixture.ts';
import { approved } from '../programs/fixture.ts';
import { startApp } from '../support/app.ts';
import { newImage, newKey, newRelease } from './fixture.ts';

const key = newKey();
let app;

beforeAll(async () => {
  app = await startApp();
  await trust(key);
});
afterAll(() => app.stop());

const trust = ({ publicPem }) =>
  app.api.post('/release-keys', { name: 'Build server', publicKey: publicPem });
const upload = (file, query = '') => app.api.post(`/releases?${query}`, file);

async function refusal(path, body, status = 422) {
  const answer = await app.api.send('POST', path, body);
  expect(answer.status).toBe(status);
  return answer.body.detail;
}

async function rowCounts() {
  const { rows } = await sql`SELECT (SELECT count(*) FROM releases) AS releases,
    (SELECT count(*) FROM release_parts) AS parts, (SELECT count(*) FROM images) AS images`.execute(
    app.db,
  );
  return rows;
}

async function addRunning(id, fleet, { chip, version, digest }) {
  const device = await addDevice(app, id, []);
  await app.api.patch(`/devices/${id}`, { fleet });
  const inventory = { firmware: { chip, version, digest }, tasks: [] };
  await device.report(report(1, 1000, {}, { inventory }));
  await device.end();
}

describe('keys', () => {
  test('the same key, however it was pasted, is one key', async () => {
    const pasted = `\ufeff  ${key.publicPem.replaceAll('\n', ' \r\n    ')}`;
    expect(await trust({ publicPem: pasted })).toMatchObject({
      id: key.id,
      publicKey: key.publicPem,
    });
    expect((await app.api.get('/release-keys')).items).toHaveLength(1);
  });

  test('a private key is refused, and is neither repeated nor kept', async () => {
    const { privatePem, publicPem } = newKey();
    const secret = privatePem.split('\n')[1];
    for (const publicKey of [privatePem, publicPem + privatePem]) {
      const answer = await app.api.send('POST', '/release-keys', { name: 'Oops', publicKey });
      expect(answer.body.detail).toMatch(/private key, which must stay with you/);
      expect(JSON.stringify(answer.body)).not.toContain(secret);
    }
    expect(JSON.stringify(await app.api.get('/audit'))).not.toMatch(/Oops|PRIVATE/);
  });

  const onCurve = (namedCurve) =>
    generateKeyPairSync('ec', { namedCurve }).publicKey.export({ type: 'spki', format: 'pem' });
  test.each([
    [/curve P-256/, onCurve('secp256k1')],
    [/not a whole public key/, key.publicPem.slice(0, 100)],
    [/damaged/, key.publicPem.replace(/\n.{8}/, '\n')],
    [/several keys/, key.publicPem + newKey().publicPem],
  ])('refuses with %s', async (message, publicKey) => {
    expect(await refusal('/release-keys', { name: 'Key', publicKey })).toMatch(message);
  });

  test('a retired key signs nothing more and cannot come back, and its releases stay', async () => {
    const old = newKey();
    await trust(old);
    const { id } = await upload(newRelease(old));
    await app.api.post(`/release-keys/${old.id}/retire`);

    expect(await refusal('/releases', newRelease(old))).toMatch(/wrongly signed: .* is retired/);
    await refusal('/release-keys', { name: 'Again', publicKey: old.publicPem }, 409);
    expect((await app.api.get(`/releases/${id}`)).key).toMatchObject({ isRetired: true });
    const trustsOnlyOld = signImage(newImage({ payload: old.point }), key.privateKey);
    expect((await upload(trustsOnlyOld)).warnings).toEqual([TRUSTS_NO_KEY]);
  });
});

describe('an upload', () => {
  test('takes its facts from the image, whatever was typed, and comes back whole', async () => {
    const content = { version: '2.1.0', securityVersion: 2 ** 32 - 1 };
    const file = newRelease(key, { ...content, payload: randomBytes(600_000) });
    const release = await upload(file, 'version=9.9&notes=Faster');

    expect(release).toMatchObject({
      ...content,
      chip: 'esp32s3',
      size: file.length - TRAILER_BYTES,
      notes: 'Faster',
      trustedKeys: [{ id: key.id }],
      warnings: ['The version "9.9" was ignored: the image says "2.1.0".'],
    });
    const download = await fetch(`${app.url()}/api/v1/releases/${release.id}/file`, {
      headers: { Authorization: `Bearer ${app.token}` },
    });
    expect(download.headers.get('content-disposition')).toContain('sublet-2.1.0-esp32s3.release');
    expect(Buffer.from(await download.arrayBuffer()).equals(file)).toBe(true);
  });

  test('of the same image, signed afresh and at the same time, is one release', async () => {
    const file = newRelease(key);
    const answers = await Promise.all([1, 2, 3].map(() => upload(signImage(file, key.privateKey))));

    expect(new Set(answers.map(({ id }) => id)).size).toBe(1);
    expect(answers.filter(({ isNew }) => isNew)).toHaveLength(1);
  });

  test('of other bytes is refused under a known digest, and noted under a known version', async () => {
    const { id, digest, version } = await upload(newRelease(key));

    expect(await refusal('/releases', newRelease(key, { digest }), 409)).toMatch(/same ELF hash/);
    expect((await upload(newRelease(key, { version }))).warnings).toEqual([
      `Release ${id} is another image with the same version.`,
    ]);
  });

  const swapped = Buffer.concat([newImage(), newRelease(key).subarray(-TRAILER_BYTES)]);
  test.each([
    [/is empty/, Buffer.alloc(0)],
    [/is truncated/, newRelease(key).subarray(0, 900)],
    [/is altered/, newRelease(key).fill(7, 400, 420)],
    [/is unsigned/, newImage()],
    [/wrongly signed: its key \w+ is unknown/, newRelease(newKey())],
    [/wrongly signed: .* changed after signing/, swapped],
    [/oversized: .* slot holds/, newRelease(key, { payload: Buffer.alloc(DEFAULT_SLOT_BYTES) })],
    [/oversized: an image may have 16 MiB/, Buffer.alloc(MAX_RELEASE_BYTES + 1)],
    [/wrong chip: it is for esp32c3, .* takes esp32s3/, newRelease(key, { chip: 'esp32c3' })],
    [/wrong chip: it is for linux/, newRelease(key, { chip: 'linux' })],
  ])('is refused with %s, and leaves nothing', async (message, file) => {
    const before = await rowCounts();
    expect(await refusal('/releases?fleet=default', file)).toMatch(message);
    expect(await rowCounts()).toEqual(before);
  });

  test('that fails while its bytes are stored leaves nothing', async () => {
    const before = await rowCounts();
    const alter = (change) => sql.raw(`ALTER TABLE release_parts ${change}`).execute(app.db);
    await alter('ADD CONSTRAINT disk_full CHECK (position < 1) NOT VALID');
    await refusal('/releases', newRelease(key, { payload: Buffer.alloc(300_000) }), 500);
    await alter('DROP CONSTRAINT disk_full');

    expect(await rowCounts()).toEqual(before);
  });

  test('for a fleet of virtual devices must be for linux', async () => {
    await app.api.post('/fleets', { id: 'lab', name: 'Lab' });
    const release = await upload(newRelease(key, { chip: 'linux' }));
    await addRunning('lab-1', 'lab', release);

    await upload(newRelease(key, { chip: 'linux' }), 'fleet=lab');
    expect(await refusal('/releases?fleet=lab', newRelease(key))).toMatch(/takes linux\./);
  });
});

test('inspection reads an image, signed or not, and keeps nothing', async () => {
  const before = await rowCounts();
  const image = newImage({ chip: 'esp32c6', project: 'blink', version: 'v3' });
  const facts = { chip: 'esp32c6', project: 'blink', version: 'v3', size: image.length };
  const inspect = (file) => app.api.post('/images/inspect', file);

  expect(await inspect(image)).toMatchObject({ ...facts, keyId: null });
  expect(await inspect(signImage(image, key.privateKey))).toMatchObject({
    ...facts,
    keyId: key.id,
  });
  expect(await refusal('/images/inspect', Buffer.from('\x7fELF'))).toMatch(/ELF file/);
  expect(await rowCounts()).toEqual(before);
});

test.each(['before', 'after'])('a release lists programs recorded %s its upload', async (when) => {
  await addTasks(app, when);
  const { id } = await approved(app, when);
  const file = newRelease(key);
  const { version, digest } = readImage(file.subarray(0, -TRAILER_BYTES));
  const built = { target: 'esp32s3', version, digest, programs: [{ id, flashBytes: 900 }] };

  if (when === 'after') await upload(file);
  await app.api.post('/fleets/default/images', built);
  expect((await upload(file)).programs).toMatchObject([{ id, task: when, flashBytes: 900 }]);
});

test('a withdrawn release stays so through another upload, until it is restored', async () => {
  const file = newRelease(key);
  const { id } = await upload(file);
  const { withdrawnAt } = await app.api.post(`/releases/${id}/withdraw`);

  expect(withdrawnAt).not.toBeNull();
  expect(await upload(file)).toMatchObject({ withdrawnAt, isNew: false });
  expect((await app.api.post(`/releases/${id}/restore`)).withdrawnAt).toBeNull();
});

test("a fleet's devices are counted by image, whether or not it is a release", async () => {
  await app.api.post('/fleets', { id: 'field', name: 'Field' });
  const release = await upload(newRelease(key));
  const factory = { chip: 'esp32s3', version: 'factory', digest: 'f'.repeat(64) };
  await addRunning('field-1', 'field', factory);
  for (const id of ['field-2', 'field-3', 'field-4']) await addRunning(id, 'field', release);
  await app.api.post('/devices/bulk', { devices: { ids: ['field-4'] }, action: 'archive' });
  await app.api.post('/devices', { id: 'field-5', fleet: 'field' });

  const { fleets } = await app.api.get('/firmware-versions');
  expect(fleets.find(({ fleet }) => fleet === 'field')).toMatchObject({
    deviceCount: 4,
    unreportedCount: 1,
    otherCount: 0,
    versions: [
      { version: release.version, release: release.id, deviceCount: 2 },
      { ...factory, release: null, deviceCount: 1 },
    ],
  });
  const { items } = await app.api.get('/releases?limit=1');
  expect(items).toMatchObject([{ id: release.id, deviceCount: 2 }]);
});

test.each([
  [{ version: '1.0-β' }, /version "1.0-β" is not printable ASCII/],
  [{ version: '' }, /version is empty/],
  [{ project: 'café' }, /project "café" is not printable ASCII/],
])('an image with %o is refused by name, and can still be inspected', async (content, why) => {
  const file = newRelease(key, content);

  expect(await refusal('/releases', file)).toMatch(why);
  expect(JSON.stringify(await app.api.post('/images/inspect', file))).toContain(
    JSON.stringify(content).slice(1, -1),
  );
});
