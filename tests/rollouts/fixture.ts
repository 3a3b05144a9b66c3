import { advance } from '@sublet/api/rollouts/engine/advance';
import { changeRollouts } from '@sublet/api/rollouts/offers';
import type { ImageContent } from '@sublet/api/releases/rules/image';
import { HOUR_MS } from '@sublet/schemas/durations';
import { rollout, rolloutDevicePage } from '@sublet/schemas/http/rollouts';
import type { Desired } from '@sublet/schemas/mqtt/desired';
import { expect, onTestFinished } from 'vitest';
import { newKey, newRelease } from '../releases/fixture.ts';
import type { App } from '../support/app.ts';
import { connectDevice, type Credentials } from '../support/device.ts';

export interface Firmware {
  id: string;
  chip: string;
  version: string;
  digest: string;
}

const key = newKey();

export async function addRelease(app: App, content: Partial<ImageContent> = {}) {
  await app.api.post('/release-keys', { name: 'Key', publicKey: key.publicPem });
  return (await app.api.post('/releases', newRelease(key, content))) as Firmware;
}

/** A device on the real broker that does each step of an update when the test says so. */
export async function addScriptedDevice(app: App, id: string, fleet: string, first: Firmware) {
  const enrolled = (await app.api.post('/devices', { id, fleet })) as {
    id: string;
    credentials: Credentials;
  };
  const connection = await connectDevice(app.config.deviceMqttUrl, enrolled);
  onTestFinished(connection.end);
  const attempts = new Set<number>();
  let heard: Desired | undefined;
  let running = first;
  let attempt = 0;
  let seq = 0;

  await connection.listenForDesired((state) => {
    heard = state;
    if (state.update) attempts.add(state.update.attempt);
  });

  function send(change: object = {}): Promise<void> {
    seq += 1;
    const report = { epoch: 'e1', seq, elapsedMs: seq, tasks: [], nextReportMs: HOUR_MS };
    return connection.report({ ...report, ...change });
  }

  function says(update?: object, firmware: object = {}): Promise<void> {
    const inventory = {
      firmware: { ...running, takesUpdates: true, ...firmware },
      update: update && { attempt, ...update },
      tasks: [],
    };
    return send({ inventory, desiredVersion: attempt });
  }

  /** Waits for an attempt that it has not tried. */
  async function hears() {
    await expect.poll(() => heard?.update?.attempt ?? 0).toBeGreaterThan(attempt);
    attempt = heard?.update?.attempt ?? 0;
    return heard?.update;
  }

  function confirms(release: Firmware): Promise<void> {
    running = release;
    return says();
  }

  await says();
  return {
    id,
    send,
    says,
    hears,
    confirms,
    /** Every attempt that it was ever offered. */
    attempts,
    downloads: (receivedBytes = 0) => says({ stage: 'downloading', receivedBytes }),
    tries: (release: Firmware) => says({ stage: 'installing' }, { ...release, onTrial: true }),
    sleeps: (nextReportMs: number) => send({ sleeping: true, nextReportMs }),
    disconnects: () => connection.publish('status', { state: 'offline', connection: 'c1' }),
    losesOffer: () => expect.poll(() => heard?.update).toBeUndefined(),
    async takes(release: Firmware) {
      expect(await hears()).toMatchObject({ digest: release.digest });
      await confirms(release);
    },
    async fails(reason: string) {
      await hears();
      await says({ stage: 'failed', reason });
    },
    crashes(count: number, program?: string) {
      const events = Array.from({ length: count }, (_, index) => {
        return { id: `${seq}-${index}`, kind: 'crash', task: 'meter', program };
      });
      return send({ events, time: Date.now() });
    },
  };
}

export async function addFleet(app: App, fleet: string, size: number, running: Firmware) {
  await app.api.post('/fleets', { id: fleet, name: fleet });
  const ids = Array.from({ length: size }, (_, index) => `${fleet}-${index}`);
  return Promise.all(ids.map((id) => addScriptedDevice(app, id, fleet, running)));
}

export function watch(app: App, { id }: { id: string }) {
  const path = `/rollouts/${id}`;
  const read = async () => rollout.parse(await app.api.get(path));
  const devices = async (query = '') =>
    rolloutDevicePage.parse(await app.api.get(`${path}/devices?${query}`)).items;
  return {
    id,
    path,
    read,
    devices,
    act: (verb: string, body = {}) => app.api.post(`${path}/${verb}`, body),
    reaches: (wanted: object) => expect.poll(read).toMatchObject(wanted),
    shows: (device: { id: string }, wanted: object) =>
      expect
        .poll(async () => (await devices()).find((part) => part.device === device.id))
        .toMatchObject(wanted),
    /** Runs a whole round, so that what has not happened afterwards was not merely late. */
    async afterRound(laterMs = 0) {
      const now = new Date(Date.now() + laterMs);
      await app.db
        .transaction()
        .execute((db) => changeRollouts({ db, now, actor: null }, (work) => advance(work, id)));
      return read();
    },
  };
}

export async function rollOut(app: App, release: Firmware, fleet: string, settings = {}) {
  const started = await app.api.post('/rollouts', {
    release: release.id,
    devices: { filter: { fleet } },
    settings: { soakSeconds: 0, waves: [100], ...settings },
  });
  return watch(app, rollout.parse(started));
}
