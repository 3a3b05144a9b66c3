// Updates of real virtual devices, through the real broker, database and rollouts.
import { createHash, createPrivateKey } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { readPayload } from '@sublet/api/releases/rules/image';
import { readRelease, signImage } from '@sublet/api/releases/rules/release-file';
import { CRASH_AT_BOOT } from '@sublet/infra/firmware/build-linux';
import { DAY_MS } from '@sublet/schemas/durations';
import { deviceTopic } from '@sublet/schemas/mqtt/topics';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { countedTicks } from '../metering/fixture.ts';
import { newImage, newKey } from '../releases/fixture.ts';
import { connected, openService } from '../support/publisher.ts';
import { FAULTY, worker } from './device-programs.ts';
import { bannedOn, expectExactUsage } from './exact-usage.ts';
import { eventually, runsOn, startRig } from './fixture.ts';
import { startRogueServer } from './rogue-server.ts';
import { expectSignedBy } from './signatures.ts';

const CHECKPOINT_BYTES = 128 * 1024;
const SECURITY_VERSION = 2;
const key = newKey();

let rig;
let api;
let good;
let crashing;
beforeAll(async () => {
  const tasks = { air: { wasm: worker(1) }, noise: { wasm: worker(2) }, faulty: FAULTY.division };
  // The key that signs is not the first that a device tries.
  const trustedKeys = [newKey().publicPem, key.publicPem];
  rig = await startRig(tasks, { trustedKeys, securityVersion: SECURITY_VERSION });
  api = rig.app.api;
  await api.post('/release-keys', { name: 'Tests', publicKey: key.publicPem });
  [good, crashing] = await Promise.all([release('test-2'), release('test-3', [CRASH_AT_BOOT])]);
}, 300_000);
afterAll(() => rig?.stop());

async function release(version, extraSources?) {
  const { file } = await rig.rebuild(version, extraSources);
  const signed = signImage(await readFile(file), key.privateKey);
  return { ...(await api.post('/releases', signed)), signed: readRelease(signed) };
}

const ban = (task, device) => api.post('/bans', { reason: 'A test', task, device });
const bootRecord = ({ dir }) => readFile(join(dir, 'slots/boot'), 'utf8');

async function addDevice(id, tasks, options?) {
  const watched = await rig.addDevice(id, tasks, options);
  await eventually(async () => {
    expect((await api.get(`/devices/${id}/update`)).running?.takesUpdates).toBe(true);
  });
  return watched;
}

function rollOut({ id }, ids) {
  const settings = { canary: 1, soakSeconds: 0 };
  return api.post('/rollouts', { release: id, devices: { ids }, settings });
}

async function stateOf({ id }) {
  return (await api.get(`/rollouts/${id}`)).state;
}

const reaches = (rollout, state) =>
  eventually(async () => expect(await stateOf(rollout)).toBe(state));

async function expectRunning(watched, image) {
  const executable = await readFile(join(watched.dir, 'slots/running'));
  expect(executable.equals(readPayload(image))).toBe(true);
}

/** Cuts the power at the first such event, and resolves once the device is off. */
function cutPowerAt({ device }, emitter, event, isTheMoment) {
  return new Promise((resolve) => {
    emitter.on(event, function listener(...values) {
      if (!isTheMoment(...values)) return;
      emitter.off(event, listener);
      resolve(device.cutPower());
    });
  });
}

describe.concurrent('rollouts', { timeout: 180_000 }, () => {
  test('an update replaces the executable, and usage and bans survive it', async () => {
    const watched = await addDevice('updated', ['air', 'noise', 'faulty']);
    await runsOn(watched, 'noise');
    await ban('noise', 'updated');
    await eventually(() => expect(bannedOn(watched).sort()).toEqual(['faulty', 'noise']));
    const noiseTicks = watched.ticksOf('noise');

    await reaches(await rollOut(good, ['updated']), 'completed');
    expect(await bootRecord(watched)).toBe('1 confirmed\n');
    await expectRunning(watched, good.signed.image);
    expect(watched.firmware()).toMatchObject({ version: 'test-2', digest: good.digest });
    expect(watched.boots).toEqual(['power_on', 'restart']);

    await runsOn(watched, 'air');
    expect(bannedOn(watched).sort()).toEqual(['faulty', 'noise']);
    expect(watched.lines.filter(({ kind }) => kind === 'crash')).toHaveLength(1);
    expect(watched.ticksOf('noise')).toBe(noiseTicks);
    await expectExactUsage(rig.app, 'updated', watched, ['air', 'noise']);
    expect(watched.epochs()).toHaveLength(2);
    await watched.device.cutPower();
    expect(watched.failures).toEqual([]);
  });

  test('a device is verified before and after an update, and not once it is altered', async () => {
    const sha256Of = (bytes) => createHash('sha256').update(bytes).digest('hex');
    const isAttested = (state, image) =>
      eventually(async () => {
        expect(await api.get('/devices/attested/attestation')).toMatchObject({
          state,
          measurement: {
            measuredSha256: sha256Of(image),
            programs: [{ task: 'air', isUploaded: true }],
          },
        });
      });

    const watched = await addDevice('attested', ['air']);
    const factoryImage = await readFile(rig.image.file);
    await api.post('/releases', signImage(factoryImage, key.privateKey));
    await isAttested('verified', factoryImage);
    await runsOn(watched, 'air');

    await reaches(await rollOut(good, ['attested']), 'completed');
    await isAttested('verified', good.signed.image);
    await runsOn(watched, 'air');

    const placements = await api.get('/placements?device=attested');
    await api.post(`/placements/${placements.items[0].id}/end`);
    await eventually(async () => {
      const receipts = await rig.app.db
        .selectFrom('receipts')
        .select(['epoch', 'tiers'])
        .where('device_id', '=', 'attested')
        .orderBy('seq')
        .execute();
      const latest = new Map(receipts.map(({ epoch, tiers }) => [epoch, tiers[0].ticks]));
      const [before, after] = watched.epochs().map((epoch) => latest.get(epoch));
      expect(before + after).toBe(watched.ticksOf('air'));
    });

    const altered = Buffer.from(good.signed.image);
    altered[altered.length >> 1] ^= 1;
    await writeFile(join(watched.dir, 'slots/1'), altered);
    await api.post('/placements', { task: 'air', device: 'attested' });
    await api.post('/devices/attestation/check', { devices: { ids: ['attested'] } });
    await isAttested('mismatched', altered);

    await watched.device.cutPower();
    const deviceKey = createPrivateKey(await readFile(join(watched.dir, 'identity/key.pem')));
    expect(expectSignedBy('attested', deviceKey, watched.reports)).toBeGreaterThanOrEqual(5);
    expect(watched.failures).toEqual([]);
  });

  test('a release that crashes at boot falls back on the canary, and goes no further', async () => {
    const ids = ['first', 'second', 'third'];
    const devices = await Promise.all(ids.map((id) => addDevice(id, ['air', 'faulty'])));
    for (const watched of devices) await runsOn(watched, 'air');

    const rollout = await rollOut(crashing, ids);
    await reaches(rollout, 'halted');
    const { items } = await api.get(`/rollouts/${rollout.id}/devices`);
    const failed = items.filter(({ state }) => state !== 'queued');
    expect(failed).toMatchObject([{ wave: 0, state: 'failed', reason: 'fell_back' }]);

    const canaryId = failed[0].device;
    const canary = devices[ids.indexOf(canaryId)];
    expect(canary.boots).toEqual(['power_on', 'restart', 'panic']);
    expect(canary.failures).toEqual([expect.stringContaining('built to crash at boot')]);
    await expectRunning(canary, await readFile(rig.image.file));
    await runsOn(canary, 'air');
    expect(bannedOn(canary)).toEqual(['faulty']);
    await expectExactUsage(rig.app, canaryId, canary, ['air']);

    for (const other of devices.filter((watched) => watched !== canary)) {
      expect(other.boots).toEqual(['power_on']);
      expect(other.reports.filter(({ inventory }) => inventory?.update)).toEqual([]);
    }
    expect(await stateOf(rollout)).toBe('halted');
    await Promise.all(devices.map(({ device }) => device.cutPower()));
  });

  test('it boots after a power cut at each step, and is updated in the end', async () => {
    const watched = await addDevice('cut', ['air']);
    const { device } = watched;
    await runsOn(watched, 'air');
    const spy = await connected(openService(rig.app.config.mqttUrl, 'spy'));
    await spy.subscribeAsync(deviceTopic('cut', 'fetch'));
    const offsets = [];
    spy.on('message', (_topic, text) => offsets.push(JSON.parse(text).offset));
    const isUpdated = async () => (await api.get('/devices/cut/update')).latest.state === 'updated';

    const midway = cutPowerAt(watched, spy, 'message', () => offsets.at(-1) > CHECKPOINT_BYTES);
    const rollout = await rollOut(good, ['cut']);
    await midway;
    expect([await bootRecord(watched), await isUpdated()]).toEqual(['0 confirmed\n', false]);

    const isInstalling = ({ report }) => report?.inventory?.update?.stage === 'installing';
    const activated = cutPowerAt(watched, device, 'line', isInstalling);
    device.start();
    await activated;
    expect([await bootRecord(watched), await isUpdated()]).toEqual(['1 new\n', false]);

    const onTrial = cutPowerAt(watched, device, 'boot', (_reset, { isOnTrial }) => isOnTrial);
    device.start();
    await onTrial;
    expect([await bootRecord(watched), await isUpdated()]).toEqual(['1 trial\n', false]);

    device.start();
    await reaches(rollout, 'completed');
    expect([await bootRecord(watched), await isUpdated()]).toEqual(['1 confirmed\n', true]);
    expect(watched.fallbacks).toHaveLength(1);
    expect(offsets.lastIndexOf(0)).toBeLessThan(offsets.indexOf(CHECKPOINT_BYTES));
    await runsOn(watched, 'air');
    await device.stop();
    await spy.endAsync();
    expect(await countedTicks(rig.app, 'device=cut')).toBeLessThanOrEqual(watched.ticksOf('air'));
    expect(watched.failures).toEqual([]);
  });

  test('a sleeper confirms before its first sleep', async () => {
    const sleeper = await addDevice('sleeper', ['air'], { settings: { sleepMs: 500 } });
    const rollout = await rollOut(good, ['sleeper']);
    await reaches(rollout, 'completed');

    const sinceUpdate = () => sleeper.boots.slice(sleeper.boots.indexOf('restart'));
    await eventually(() => expect(sinceUpdate().length).toBeGreaterThan(2));
    await sleeper.device.cutPower();
    expect(sinceUpdate().slice(0, 3)).toEqual(['restart', 'deep_sleep', 'deep_sleep']);
    expect([sleeper.fallbacks, sleeper.failures]).toEqual([[], []]);
    expect(await bootRecord(sleeper)).toBe('1 confirmed\n');
    await expectRunning(sleeper, good.signed.image);
  });
});

describe('a server that offers anything', () => {
  const IMAGE_TRIAL_MS = 3000;
  let watched;
  let server;
  beforeAll(async () => {
    const settings = { reportIntervalMs: DAY_MS };
    watched = await addDevice('wary', [], { settings, flags: { imageTrialMs: IMAGE_TRIAL_MS } });
    const { desired } = await api.get('/devices/wary/desired');
    await rig.app.stopApi();
    server = await startRogueServer(rig.app.config.mqttUrl, 'wary', desired);
  });
  afterAll(async () => {
    await server?.stop();
    await rig.app.startApi();
  });

  function signed(content = {}, signer = key) {
    const image = newImage({ chip: 'linux', securityVersion: SECURITY_VERSION, ...content });
    return readRelease(signImage(image, signer.privateKey));
  }

  function withBitFlipped(offer) {
    offer.image[500] ^= 1;
    return offer;
  }

  const claiming = (facts, offer) => ({ ...offer, facts: { ...offer.facts, ...facts } });
  const forBoard = () => signed({ chip: 'esp32s3' });

  async function expectFailure(offer, reason) {
    const attempt = await server.offer(offer);
    await eventually(() => {
      expect(watched.inventory().update).toMatchObject({ attempt, stage: 'failed', reason });
    }, 50);
    expect(await bootRecord(watched)).toBe('0 confirmed\n');
    expect(watched.firmware().digest).toBe(rig.image.digest);
  }

  test.each([
    ['signed by another key', () => signed({}, newKey()), 'bad_signature', 0],
    [
      'with a blank signature',
      () => ({ ...signed(), signature: '0'.repeat(128) }),
      'bad_signature',
      0,
    ],
    ['altered on the way', () => withBitFlipped(signed()), 'bad_hash', 1],
    ['for another chip', forBoard, 'wrong_chip', 0],
    [
      'passed off as for its chip',
      () => claiming({ chip: 'linux' }, forBoard()),
      'bad_signature',
      0,
    ],
    ['of a lower security version', () => signed({ securityVersion: 1 }), 'security_version', 0],
  ])('an image %s is refused', async (_name, makeOffer, reason, chunks) => {
    await expectFailure(makeOffer(), reason);
    expect(Math.sign(server.fetchCount())).toBe(chunks);
    expect(watched.boots).toEqual(['power_on']);
  });

  test('a new image that no server answers is undone', async () => {
    watched.device.on('boot', (_reset, { isOnTrial }) => server.setAnswering(!isOnTrial));
    await expectFailure(good.signed, 'no_server');
    expect(watched.boots).toEqual(['power_on', 'restart', 'restart']);
    expect(watched.failures).toEqual([]);
  });
});
