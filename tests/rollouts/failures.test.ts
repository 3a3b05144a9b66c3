import { sql } from 'kysely';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startReceiver } from '../alerts/receiver.ts';
import { addTasks } from '../metering/fixture.ts';
import { approved } from '../programs/fixture.ts';
import { startApp } from '../support/app.ts';
import { startSmtp } from '../support/smtp.ts';
import { addFleet, addRelease, addScriptedDevice, rollOut } from './fixture.ts';

let app, smtp, receiver, old, next;

beforeAll(async () => {
  [smtp, receiver] = await Promise.all([startSmtp(), startReceiver()]);
  app = await startApp({ ...smtp.settings, SUBLET_WEBHOOKS_ALLOW_PRIVATE: 'true' });
  old = await addRelease(app, { version: '1.0.0' });
  next = await addRelease(app, { version: '2.0.0' });
});
afterAll(async () => {
  await app.stop();
  await Promise.all([smtp.stop(), receiver.stop()]);
});

test('a canary that falls back halts the rollout, alerts, and spares the rest', async () => {
  await app.api.put('/alert-settings', { recipients: ['ops@example.test'] });
  await app.api.post('/webhooks', { url: receiver.url, events: ['rollout.halted'] });
  const [canary, ...rest] = await addFleet(app, 'canary', 3, old);
  const rollout = await rollOut(app, next, 'canary', { failurePercent: 100 });

  await canary.hears();
  await canary.tries(next);
  await canary.says({ stage: 'failed', reason: 'fell_back' });

  await rollout.reaches({
    state: 'halted',
    haltReason: expect.stringMatching(/canary.*went back/),
  });
  await canary.losesOffer();
  await expect.poll(() => smtp.received[0]?.text).toMatch(/Rollout halted: 2.0.0[^]*canary-0/);
  await expect.poll(receiver.events).toMatchObject([{ data: { id: rollout.id, state: 'halted' } }]);
  expect((await rollout.afterRound()).counts).toMatchObject({ failed: 1, queued: 2 });
  expect([canary, ...rest].map(({ attempts }) => attempts.size)).toEqual([1, 0, 0]);

  // Nothing has proved the release yet, so resuming risks one more device and not all.
  await rollout.act('resume');
  await rest[0].hears();
  expect(await rollout.afterRound()).toMatchObject({ state: 'running', counts: { queued: 1 } });
  await expect
    .poll(() => app.api.get('/alerts?kind=rollout_halted'))
    .toMatchObject({ items: [{ state: 'resolved', link: rollout.path }] });
});

test('a fallback counts towards the threshold once there is a sample, and only once', async () => {
  const [canary, ...rest] = await addFleet(app, 'limit', 6, old);
  const rollout = await rollOut(app, next, 'limit', { failurePercent: 40, minSample: 4 });
  await canary.takes(next);
  await rest[0].fails('bad_signature');
  await rest[1].hears();
  await rest[1].tries(next);
  await rest[1].says({ stage: 'failed', reason: 'fell_back' });
  await rest[3].hears();
  await rest[3].downloads();
  expect(await rollout.afterRound()).toMatchObject({ state: 'running', counts: { failed: 2 } });

  await rest[2].takes(next);

  await rollout.reaches({ state: 'halted', haltReason: expect.stringMatching(/^2 of 4 devices/) });
  await Promise.all([rest[3].losesOffer(), rest[4].losesOffer()]);
  await rollout.act('resume');
  expect(await rollout.afterRound()).toMatchObject({ state: 'running', counts: { failed: 2 } });

  expect(await rollout.act('retry', { devices: [rest[0].id] })).toEqual({ retried: 1, resting: 0 });
  await rollout.shows(rest[0], { state: 'offered' });
  await rest[0].says({ stage: 'failed', reason: 'bad_signature' });
  expect((await rollout.afterRound()).counts).toMatchObject({ failed: 1, offered: 3 });
  await Promise.all([0, 3, 4].map((index) => rest[index].takes(next)));
  await rollout.reaches({ state: 'completed', counts: { updated: 5, failed: 1 } });
  expect(rest[1].attempts.size).toBe(1);
});

test('a power cut during a download is never "updated", and a late success is one', async () => {
  const [device] = await addFleet(app, 'power', 1, old);
  const rollout = await rollOut(app, next, 'power', { timeoutSeconds: 100 });
  await device.hears();
  expect((await rollout.afterRound(200_000)).counts).toMatchObject({ offered: 1 });

  await device.downloads(512);
  await device.disconnects();
  await rollout.shows(device, { state: 'downloading', presence: 'offline' });
  expect((await rollout.afterRound(50_000)).counts).toMatchObject({ downloading: 1 });
  await device.downloads(512);
  await rollout.afterRound(101_000);
  await rollout.shows(device, { state: 'failed', reason: 'timed_out' });

  await device.tries(next);
  expect((await rollout.afterRound()).counts).toMatchObject({ failed: 1, updated: 0 });
  await device.confirms(next);
  await rollout.shows(device, { state: 'updated', reason: null });
  expect(await app.api.get(`/devices/${device.id}/update`)).toMatchObject({ failuresInARow: 0 });
});

test('a device that keeps failing is rested until an operator ends that', async () => {
  const [device] = await addFleet(app, 'rest', 1, old);
  const rollout = await rollOut(app, next, 'rest');
  for (const retried of [1, 1, 0]) {
    await device.fails('interrupted');
    await rollout.reaches({ state: 'halted' });
    expect(await rollout.act('retry')).toEqual({ retried, resting: 1 - retried });
    if (retried) await rollout.act('resume');
  }
  await rollout.act('abort');
  await expect(rollOut(app, next, 'rest')).rejects.toThrow(/resting/);

  const rested = await app.api.post(`/devices/${device.id}/update/end-rest`);

  expect(rested).toMatchObject({ restingUntil: null, failuresInARow: 0 });
  await rollOut(app, next, 'rest');
  await device.takes(next);
});

test("crashes count when they rise above the same device's earlier rate", async () => {
  const [chronic, healthy] = await addFleet(app, 'crashes', 2, old);
  await chronic.crashes(20);
  const rollout = await rollOut(app, next, 'crashes', { canary: 2, soakSeconds: 600 });
  await Promise.all([chronic.takes(next), healthy.takes(next)]);
  await rollout.reaches({ counts: { updated: 2 } });

  await Promise.all([chronic.crashes(5), healthy.crashes(1)]);
  expect(await rollout.afterRound()).toMatchObject({ state: 'running', counts: { crashing: 0 } });
  await healthy.crashes(2);

  await rollout.reaches({ state: 'halted', counts: { updated: 2, crashing: 1 } });
  expect(await rollout.devices('state=crashing')).toMatchObject([{ device: healthy.id }]);
});

test('one crash of a program that is new in the release counts, even during the trial', async () => {
  await addTasks(app, 'meter');
  const program = await approved(app, 'meter');
  const [device] = await addFleet(app, 'program', 1, old);
  const image = { version: '3.0.0', digest: 'c'.repeat(64) };
  const programs = [{ id: program.id, flashBytes: 100 }];
  await app.api.post('/fleets/program/images', { ...image, target: 'esp32s3', programs });
  const release = await addRelease(app, image);
  const rollout = await rollOut(app, release, 'program');

  await device.hears();
  await device.tries(release);
  await device.crashes(1, program.id);
  await device.confirms(release);

  await rollout.reaches({ state: 'halted', haltReason: expect.stringMatching(/crash more/) });
});

test('a batch that joins an empty fleet has a canary all the same', async () => {
  await addFleet(app, 'empty', 0, old);
  const rollout = await rollOut(app, next, 'empty');
  await rollout.reaches({ state: 'completed' });
  const first = await addScriptedDevice(app, 'empty-0', 'empty', old);
  await first.hears();
  const second = await addScriptedDevice(app, 'empty-1', 'empty', old);
  await rollout.shows(second, { presence: 'online' });
  await expect.poll(() => app.api.get('/devices/empty-1/update')).toHaveProperty('running.version');
  expect((await rollout.afterRound()).counts).toMatchObject({ offered: 1, queued: 1 });

  await first.says({ stage: 'failed', reason: 'fell_back' });

  await rollout.reaches({ state: 'halted', haltReason: expect.stringMatching(/before any/) });
  expect(second.attempts.size).toBe(0);
});

test('an image with a version that is not ASCII is still seen to run', async () => {
  const [device] = await addFleet(app, 'beta', 1, old);
  const rollout = await rollOut(app, next, 'beta');

  await device.takes({ ...next, version: '1.0-β' });

  await rollout.reaches({ counts: { updated: 1 } });
});

test("a return's preview warns of tasks with no program in the earlier release", async () => {
  await addTasks(app, 'kept', 'added');
  const [device] = await addFleet(app, 'warned', 1, old);
  const image = { version: '4.0.0', digest: 'd'.repeat(64) };
  const programs = [{ id: (await approved(app, 'kept')).id, flashBytes: 100 }];
  await app.api.post('/fleets/warned/images', { ...image, target: 'esp32s3', programs });
  await device.confirms(await addRelease(app, image));
  await expect
    .poll(() => app.api.get('/devices/warned-0/update'))
    .toMatchObject({ running: { version: image.version } });
  for (const task of ['kept', 'added']) {
    await approved(app, task);
    await app.api.post('/placements', { task, device: device.id });
  }
  const rollout = await rollOut(app, next, 'warned');
  await device.takes(next);
  await rollout.reaches({ state: 'completed' });

  const { warnings } = await rollout.act('return/preview');

  expect(warnings).toEqual([expect.stringMatching(/"added" will not run on 1 device/)]);
});

test('a restart of the API changes nothing, and its absence times nobody out', async () => {
  const [canary, slow, quick, last] = await addFleet(app, 'restart', 4, old);
  const rollout = await rollOut(app, next, 'restart', { maxConcurrent: 2 });
  await canary.takes(next);
  await Promise.all([slow.hears(), quick.hears()]);
  await slow.downloads();
  await rollout.shows(slow, { state: 'downloading' });

  await app.stopApi();
  await sql`
    UPDATE rollout_clock SET watched_at = watched_at - interval '2 hours';
    UPDATE rollout_devices SET progress_at = progress_at - interval '2 hours'`.execute(app.db);
  await app.startApi();

  await quick.confirms(next);
  await last.takes(next);
  await rollout.reaches({ counts: { updated: 3, downloading: 1, failed: 0 } });
  await slow.confirms(next);
  await rollout.reaches({ state: 'completed' });
  expect([canary, slow, quick, last].map(({ attempts }) => attempts.size)).toEqual([1, 1, 1, 1]);
});
