import { HOUR_MS, MINUTE_MS } from '@sublet/schemas/durations';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { addDevice, report } from '../metering/fixture.ts';
import { startApp } from '../support/app.ts';
import { addFleet, addRelease, addScriptedDevice, rollOut, watch } from './fixture.ts';

let app, old, next;

beforeAll(async () => {
  app = await startApp();
  old = await addRelease(app, { version: '1.0.0' });
  next = await addRelease(app, { version: '2.0.0' });
});
afterAll(() => app.stop());

const itemsOf = async (path) => (await app.api.get(path)).items;

test('a canary, a soak, approvals and waves lead to the fleet having the release', async () => {
  const [canary, ...rest] = await addFleet(app, 'waves', 4, old);
  const settings = { waves: [50, 100], maxConcurrent: 1, soakSeconds: 600, needsApproval: true };
  const rollout = await rollOut(app, next, 'waves', settings);

  await canary.hears();
  await canary.downloads(512);
  await rollout.shows(canary, { state: 'downloading', receivedBytes: 512, wave: 0 });
  await canary.tries(next);
  await rollout.shows(canary, { state: 'installing' });
  expect((await rollout.afterRound()).counts).toMatchObject({ updated: 0, queued: 3 });
  await canary.confirms(next);
  await rollout.reaches({ soakUntil: expect.any(String), counts: { updated: 1 } });
  await canary.losesOffer();

  expect(await rollout.afterRound(590_000)).toMatchObject({ state: 'running', wave: 0 });
  expect(await rollout.afterRound(601_000)).toMatchObject({ state: 'awaiting_approval' });
  expect((await rollout.afterRound()).counts.queued).toBe(3);
  await rollout.act('approve');
  await rest[0].takes(next);
  await rollout.reaches({ wave: 1, soakUntil: expect.any(String) });
  await rollout.afterRound(601_000);
  await rollout.act('approve');

  await rest[1].hears();
  expect((await rollout.afterRound()).waves[2].counts).toMatchObject({ offered: 1, queued: 1 });
  await rest[1].confirms(next);
  await rest[2].takes(next);
  await rollout.reaches({ soakUntil: expect.any(String), counts: { updated: 4 } });
  expect(await app.api.get('/fleets/waves/release')).toMatchObject({ release: null });
  expect(await rollout.afterRound(601_000)).toMatchObject({ state: 'completed' });

  expect(await app.api.get('/fleets/waves/release')).toMatchObject({ release: { id: next.id } });
  expect([canary, ...rest].map(({ attempts }) => attempts.size)).toEqual([1, 1, 1, 1]);
  const wave = ['soaking', 'awaiting_approval', 'approved', 'wave_started'];
  const history = await itemsOf(`${rollout.path}/history`);
  expect(history.map(({ kind }) => kind).reverse()).toEqual([
    ...['started', ...wave, ...wave],
    ...['soaking', 'completed'],
  ]);
  expect(await app.api.get(`/devices/${canary.id}/update`)).toMatchObject({
    running: { release: next.id, onTrial: false },
    latest: { rollout: rollout.id, state: 'updated', previousVersion: '1.0.0' },
  });
  const timeline = (await itemsOf(`/devices/${canary.id}/timeline`)).map(({ kind }) => kind);
  expect(timeline).toEqual(expect.arrayContaining(['update_offered', 'update_succeeded']));

  const page = await app.api.get(`${rollout.path}/devices?wave=2&state=updated&limit=1`);
  const more = await rollout.devices(`wave=2&cursor=${page.nextCursor}`);
  expect([...page.items, ...more].map(({ device }) => device)).toEqual(['waves-2', 'waves-3']);
});

test('a preview names who is left out and why, and changes nothing', async () => {
  const secure = await addRelease(app, { securityVersion: 2 });
  const devices = await addFleet(app, 'mixed', 8, old);
  await devices[1].confirms(next);
  await devices[2].says(undefined, { chip: 'esp32c3' });
  await devices[3].confirms(secure);
  await devices[4].says(undefined, { takesUpdates: false });
  await app.api.post('/devices/mixed-5/revoke');
  await app.api.post('/devices/mixed-6/archive');
  await app.api.post('/rollouts', { release: secure.id, devices: { ids: ['mixed-7'] } });
  await app.api.post('/devices', { id: 'mixed-unheard', fleet: 'mixed' });

  const ids = [...devices.map(({ id }) => id), 'mixed-unheard'];
  const preview = await app.api.post('/rollouts/preview', { release: next.id, devices: { ids } });

  expect(preview).toMatchObject({ selected: 9, included: 2, online: 1, waves: [1, 1] });
  expect(Object.fromEntries(preview.leftOut.map((out) => [out.reason, out.devices]))).toEqual({
    already_running: ['mixed-1'],
    wrong_chip: ['mixed-2'],
    security_version: ['mixed-3'],
    takes_no_updates: ['mixed-4'],
    revoked: ['mixed-5'],
    archived: ['mixed-6'],
    in_another_rollout: ['mixed-7'],
  });
  expect(await app.api.get('/devices/mixed-0/update')).toMatchObject({ latest: null });
});

test('a rollout that cannot work is refused with its cause', async () => {
  await addFleet(app, 'refused', 1, old);
  const rollout = await rollOut(app, next, 'refused');
  const start = (change) =>
    app.api.send('POST', '/rollouts', {
      release: next.id,
      devices: { ids: ['refused-0'] },
      ...change,
    });
  const refusal = (status, detail) => ({ status, body: { detail: expect.stringMatching(detail) } });

  expect(await start({})).toMatchObject(refusal(409, /1 device left out.*another rollout/));
  expect(await start({ devices: { filter: { fleet: 'refused' } } })).toMatchObject(
    refusal(409, /has not ended/),
  );
  expect(await start({ release: 'none' })).toMatchObject(refusal(422, /no release "none"/));
  expect(await start({ devices: { ids: ['none'] } })).toMatchObject(refusal(422, /no device/));
  expect(await start({ devices: { filter: { fleet: 'x' } } })).toMatchObject(
    refusal(422, /no fleet/),
  );
  expect(await start({ settings: { waves: [50, 20, 100] } })).toMatchObject(refusal(422, /rising/));
  expect(await app.api.send('POST', `${rollout.path}/approve`)).toMatchObject(
    refusal(409, /is running/),
  );
});

test('once paused no further device starts, even one that was offered the update', async () => {
  const [canary, begun, offered, waiting] = await addFleet(app, 'pause', 4, old);
  const rollout = await rollOut(app, next, 'pause', { maxConcurrent: 2 });
  await canary.takes(next);
  await Promise.all([begun.hears(), offered.hears()]);
  await begun.downloads();

  const paused = await rollout.act('pause');

  expect(paused.counts).toMatchObject({ offered: 0, downloading: 1, queued: 2 });
  expect((await app.api.get(`/devices/${offered.id}/desired`)).desired).not.toHaveProperty(
    'update',
  );
  await offered.losesOffer();
  await begun.confirms(next);
  expect((await rollout.afterRound()).counts).toMatchObject({ updated: 2, queued: 2 });
  expect(waiting.attempts.size).toBe(0);

  await rollout.act('resume');
  await Promise.all([offered.takes(next), waiting.takes(next)]);
  await rollout.reaches({ state: 'completed' });
  const audit = await itemsOf('/audit');
  expect(audit.slice(0, 3).map(({ action }) => action)).toEqual([
    'rollout.resume',
    'rollout.pause',
    'rollout.start',
  ]);
});

test('absent devices hold no slot and no wave, and are updated when they return', async () => {
  const [asleep, offline, canary, awake] = await addFleet(app, 'absent', 4, old);
  await asleep.sleeps(HOUR_MS);
  await offline.disconnects();
  await expect.poll(() => app.api.get('/devices/absent-1')).toMatchObject({ presence: 'offline' });
  const rollout = await rollOut(app, next, 'absent', { maxConcurrent: 1, waitSeconds: 600 });

  await canary.takes(next);
  await awake.takes(next);
  expect(await rollout.afterRound()).toMatchObject({ state: 'running', counts: { queued: 2 } });
  expect(await rollout.afterRound(601_000)).toMatchObject({
    state: 'completed',
    counts: { updated: 2, queued: 2, failed: 0 },
  });

  // About to wake, it is offered the update. It goes back to sleep without having heard.
  await asleep.sleeps(30_000);
  await asleep.hears();
  await asleep.sleeps(HOUR_MS);
  await asleep.losesOffer();
  await offline.send();
  await offline.takes(next);
  await asleep.send();
  await asleep.takes(next);
  await rollout.reaches({ counts: { updated: 4, failed: 0 } });
});

test('a canary that goes away unheard is replaced, and nothing passes unproved', async () => {
  const [first, second, third] = await addFleet(app, 'swap', 3, old);
  const rollout = await rollOut(app, next, 'swap', { waitSeconds: 0 });
  await first.hears();
  await first.disconnects();

  await rollout.shows(second, { wave: 0, state: 'offered' });
  await rollout.shows(first, { wave: 1, state: 'queued' });
  expect(await rollout.afterRound()).toMatchObject({ wave: 0, counts: { offered: 1 } });
  expect(third.attempts.size).toBe(0);
});

test("a device that joins gets the fleet's release, and one that leaves loses it", async () => {
  const [member] = await addFleet(app, 'joined', 1, old);
  const [mover] = await addFleet(app, 'elsewhere', 1, old);
  const rollout = await rollOut(app, next, 'joined', { maxConcurrent: 1 });
  await member.takes(next);
  await rollout.reaches({ state: 'completed', isFleetRelease: true });

  await app.api.patch(`/devices/${mover.id}`, { fleet: 'joined' });
  await mover.hears();
  const enrolled = await addScriptedDevice(app, 'joined-new', 'joined', old);
  await rollout.shows(enrolled, { joinedLater: true });
  expect((await rollout.afterRound()).counts).toMatchObject({ offered: 1, queued: 1 });

  await app.api.patch(`/devices/${mover.id}`, { fleet: 'elsewhere' });
  await mover.losesOffer();
  await rollout.shows(mover, { state: 'skipped', reason: 'left_fleet' });
  await enrolled.takes(next);
  await app.api.patch(`/devices/${mover.id}`, { fleet: 'joined' });
  await mover.takes(next);
  await rollout.reaches({ counts: { total: 3, updated: 3, skipped: 0 } });
});

test('a return gives each device what it had, and says which cannot go back', async () => {
  const baseline = await addRelease(app, { securityVersion: 1 });
  const other = await addRelease(app, { securityVersion: 1 });
  const bad = await addRelease(app, { securityVersion: 1 });
  const devices = await addFleet(app, 'undo', 4, baseline);
  await (await rollOut(app, baseline, 'undo')).reaches({ state: 'completed' });
  await devices[1].confirms(other);
  await devices[2].confirms(old);
  await devices[3].confirms({ ...old, digest: 'f'.repeat(64) });
  const rollout = await rollOut(app, bad, 'undo');
  await Promise.all(devices.map((device) => device.takes(bad)));
  await rollout.reaches({ state: 'completed' });

  expect(await rollout.act('return/preview')).toMatchObject({
    included: 2,
    leftOut: [
      { reason: 'security_version', devices: ['undo-2'] },
      { reason: 'no_previous_release', devices: ['undo-3'] },
    ],
  });
  const back = watch(app, await rollout.act('return'));

  expect(await app.api.get('/fleets/undo/release')).toMatchObject({ release: { id: baseline.id } });
  await Promise.all([devices[0].takes(baseline), devices[1].takes(other)]);
  await back.reaches({ state: 'completed', returnOf: rollout.id, counts: { updated: 2 } });
  await rollout.reaches({ state: 'aborted' });
  await (await addScriptedDevice(app, 'undo-new', 'undo', old)).takes(baseline);
});

test('aborting stops downloads, and an install that was too far on is still recorded', async () => {
  const [canary, downloading, installing, waiting] = await addFleet(app, 'abort', 4, old);
  const rollout = await rollOut(app, next, 'abort', { maxConcurrent: 2 });
  await canary.takes(next);
  await Promise.all([downloading.hears(), installing.hears()]);
  await Promise.all([downloading.downloads(), installing.tries(next)]);

  expect((await rollout.act('abort')).counts).toMatchObject({ cancelled: 2, installing: 1 });

  await downloading.losesOffer();
  await installing.confirms(next);
  await rollout.reaches({ state: 'aborted', counts: { updated: 2, cancelled: 2 } });
  expect(waiting.attempts.size).toBe(0);
  expect(await app.api.get('/fleets/abort/release')).toMatchObject({ release: null });
});

test("a late device is owed its fleet's release again if what took it over is aborted", async () => {
  const [canary, late] = await addFleet(app, 'owed', 2, old);
  await late.sleeps(HOUR_MS);
  const first = await rollOut(app, next, 'owed', { waitSeconds: 0 });
  await canary.takes(next);
  await first.reaches({ state: 'completed' });
  const second = await rollOut(app, await addRelease(app), 'owed');
  await first.shows(late, { state: 'skipped', reason: 'superseded' });

  await second.act('abort');

  await late.send();
  await late.takes(next);
});

test("a fleet's former release is no longer owed to a device that its new one left out", async () => {
  const newest = await addRelease(app);
  const [canary, late] = await addFleet(app, 'former', 2, old);
  await late.confirms(newest);
  await late.sleeps(HOUR_MS);
  const first = await rollOut(app, next, 'former', { waitSeconds: 0 });
  await canary.takes(next);
  await first.reaches({ state: 'completed', counts: { queued: 1 } });

  await rollOut(app, newest, 'former');
  await canary.takes(newest);

  await first.shows(late, { state: 'skipped', reason: 'superseded' });
});

test('withdrawing a release aborts its rollout', async () => {
  const release = await addRelease(app);
  const [device] = await addFleet(app, 'withdrawn', 1, old);
  const rollout = await rollOut(app, release, 'withdrawn');
  await device.hears();

  await app.api.post(`/releases/${release.id}/withdraw`);

  await device.losesOffer();
  await rollout.reaches({ state: 'aborted' });
  await expect(rollOut(app, release, 'withdrawn')).rejects.toThrow(/409.*withdrawn/);
});

test('a device that is wanted on what it runs is not given the release it missed', async () => {
  const [canary, late] = await addFleet(app, 'missed', 2, old);
  await late.sleeps(HOUR_MS);
  const first = await rollOut(app, next, 'missed', { waitSeconds: 0 });
  await canary.takes(next);
  await first.reaches({ state: 'completed', counts: { queued: 1 } });

  const devices = { ids: [canary.id, late.id] };
  const second = watch(app, await app.api.post('/rollouts', { release: old.id, devices }));

  expect(await first.devices('state=skipped')).toMatchObject([{ reason: 'superseded' }]);
  await second.act('abort');
  await first.shows(late, { state: 'queued' });
});

test('a sleeper is offered the update before the earliest time that it may report', async () => {
  const [device] = await addFleet(app, 'hourly', 1, old);
  const timing = { sleep_ms: 10 * MINUTE_MS, report_interval_ms: HOUR_MS };
  await app.db.updateTable('fleets').set(timing).where('id', '=', 'hourly').execute();
  await device.sleeps(70 * MINUTE_MS + 500);
  await expect.poll(() => app.api.get('/devices/hourly-0')).toMatchObject({ presence: 'sleeping' });
  const rollout = await rollOut(app, next, 'hourly');

  expect((await rollout.afterRound(53 * MINUTE_MS)).counts).toMatchObject({ queued: 1 });
  await rollout.afterRound(55 * MINUTE_MS);

  const timeline = await itemsOf(`/devices/${device.id}/timeline`);
  expect(timeline.map(({ kind }) => kind)).toContain('update_offered');
});

test('devices that never answer take turns, and then hold no wave and do not fail', async () => {
  const [canary, deaf, other] = await addFleet(app, 'deaf', 3, old);
  const rollout = await rollOut(app, next, 'deaf', { maxConcurrent: 1, waitSeconds: 0 });
  await canary.takes(next);
  await deaf.hears();

  const turns = [];
  for (let turn = 1; turn <= 6; turn++) {
    turns.push(...(await rollout.devices('state=offered')).map(({ device }) => device));
    await rollout.afterRound(turn * 6 * MINUTE_MS);
  }

  expect(turns).toEqual([deaf, other, deaf, other, deaf, other].map(({ id }) => id));
  expect(await rollout.afterRound(50 * MINUTE_MS)).toMatchObject({
    state: 'completed',
    counts: { queued: 2, failed: 0 },
  });
  await rollout.shows(deaf, { reason: 'unheard', detail: expect.stringMatching(/not answer/) });
  const { desired } = await app.api.get(`/devices/${deaf.id}/desired`);
  await deaf.send({ desiredVersion: desired.version });
  await expect
    .poll(async () => (await rollout.afterRound(50 * MINUTE_MS)).counts)
    .toMatchObject({ offered: 1 });
});

test('a device that rejoins is not credited with an update from its earlier offer', async () => {
  const [canary, mover] = await addFleet(app, 'rejoin', 2, old);
  const rollout = await rollOut(app, next, 'rejoin');
  await canary.takes(next);
  await mover.hears();
  await rollout.act('pause');
  await app.api.patch(`/devices/${mover.id}`, { fleet: 'default' });
  await rollout.shows(mover, { reason: 'left_fleet' });
  await app.api.patch(`/devices/${mover.id}`, { fleet: 'rejoin' });
  await rollout.shows(mover, { state: 'queued' });

  await mover.confirms(next);

  await rollout.shows(mover, { state: 'skipped', reason: 'already_running' });
});

test('a device whose first report has no inventory is left out, and the rollout ends', async () => {
  const device = await addDevice(app, 'plain', []);
  onTestFinished(device.end);
  const devices = { ids: ['plain'] };
  const rollout = watch(app, await app.api.post('/rollouts', { release: next.id, devices }));

  await device.report(report(1, 1000, {}));

  await rollout.shows({ id: 'plain' }, { state: 'skipped', reason: 'takes_no_updates' });
  await rollout.reaches({ state: 'completed' });
});
