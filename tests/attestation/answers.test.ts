import { afterAll, beforeAll, expect, test } from 'vitest';
import { addDevice, report } from '../metering/fixture.ts';
import { approved } from '../programs/fixture.ts';
import { asTenant } from '../support/people.ts';
import { altered, handBuiltImage, inventoryOf, sha256Of } from './attester.ts';
import { addAttester, factory, followNews, listed, startAttestedFleet } from './fixture.ts';

let app;

beforeAll(async () => {
  app = await startAttestedFleet();
});
afterAll(() => app.stop());

test('a new device is challenged and verified, and a challenge changes nothing else', async () => {
  const device = await addAttester(app, 'honest', { tasks: ['meter'] });
  const first = await device.desired();
  expect(first.attest).toEqual({
    nonce: expect.stringMatching(/^[0-9a-f]{32}$/),
    imageBytes: 2000,
  });
  expect(await device.state()).toMatchObject({ state: 'unverified', cause: 'never_answered' });
  expect(await listed(app, 'attestation=unverified')).toContain('honest');

  const hash = sha256Of(factory.bytes);
  expect(await device.answer()).toMatchObject({
    state: 'verified',
    awaitedSince: null,
    measurement: { expectedSha256: hash, measuredSha256: hash },
  });
  expect(await listed(app, 'attestation=verified')).toContain('honest');
  expect(await listed(app, 'attestation=unverified')).not.toContain('honest');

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
  await followNews(app);

  const devices = { ids: ['plain'] };
  expect(await app.api.post('/devices/attestation/check', { devices })).toMatchObject({
    changed: 0,
  });
  expect((await app.api.get('/devices/plain/desired')).desired.attest).toBeUndefined();
  expect(await app.api.get('/devices/plain/attestation')).toMatchObject({ cause: 'unsupported' });
});

test('a replayed answer refreshes nothing, and is a mismatch once the device knows better', async () => {
  const device = await addAttester(app, 'replayer');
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
  const device = await addAttester(app, 'borrower');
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

test('a tenant sees where its own program is attested, and nothing of its co-tenant', async () => {
  const [own, theirs] = [await approved(app, 'air'), await approved(app, 'noise')];
  const programs = [own, theirs].map(({ task, sha256 }) => ({ task, sha256 }));
  const running = [own, theirs].map(({ task, id }) => ({ task, program: id, state: 'ready' }));
  const host = (id) => addAttester(app, id, { tasks: ['air', 'noise'], running });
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
