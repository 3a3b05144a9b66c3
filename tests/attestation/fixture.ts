import { challengeChanged } from '@sublet/api/attestation/schedule';
import { DAY_MS, MINUTE_MS } from '@sublet/schemas/durations';
import type { DeviceAttestation } from '@sublet/schemas/http/attestation';
import type { Desired } from '@sublet/schemas/mqtt/desired';
import { expect } from 'vitest';
import { addDevice, addTasks, report } from '../metering/fixture.ts';
import { type App, startApp } from '../support/app.ts';
import { untilChecked } from '../support/receipts.ts';
import { answerTo, handBuiltImage, inventoryOf, recordOf, type TestImage } from './attester.ts';

/** What devices run unless a test says otherwise. */
export const factory = handBuiltImage();

export async function startAttestedFleet(settings: Record<string, string> = {}): Promise<App> {
  const app = await startApp(settings);
  await addTasks(app, 'meter', 'noise', 'air');
  await app.api.post('/fleets/default/images', recordOf(factory));
  return app;
}

export function timing(laterMs = 0) {
  return { now: new Date(Date.now() + laterMs), intervalMs: DAY_MS };
}

export async function listed(app: App, query: string): Promise<string[]> {
  const { items } = (await app.api.get(`/devices?${query}`)) as { items: { id: string }[] };
  return items.map(({ id }) => id);
}

/** The job would get there within a second. */
export async function followNews(app: App): Promise<void> {
  await expect
    .poll(async () => {
      await challengeChanged(app.db, timing());
      return app.db.selectFrom('attestation_news').selectAll().execute();
    })
    .toEqual([]);
}

interface AttesterOptions {
  image?: TestImage;
  tasks?: string[];
  running?: object[];
}

/** A device that has reported its image, and answers only when the test says so. */
export async function addAttester(app: App, id: string, options: AttesterOptions = {}) {
  const { image = factory, tasks = [], running = [] } = options;
  const connection = await addDevice(app, id, tasks);
  let heard: Desired | undefined;
  let seq = 0;
  await connection.listenForDesired((state) => (heard = state));

  async function desired(): Promise<Desired> {
    const { desiredVersion } = (await app.api.get(`/devices/${id}`)) as { desiredVersion: number };
    await expect.poll(() => heard?.version, { interval: 10 }).toBe(desiredVersion);
    if (!heard) throw new Error(`${id} has heard no desired state.`);
    return heard;
  }

  async function send(change: object, ticks: Record<string, number> = {}): Promise<void> {
    seq += 1;
    const desiredVersion = (await desired()).version;
    await connection.report(report(seq, seq * MINUTE_MS, ticks, { desiredVersion, ...change }));
    await untilChecked(app.db);
    await followNews(app);
  }

  const device = {
    image,
    connection,
    desired,
    send,
    async boot(next: TestImage, onTrial = false) {
      device.image = next;
      await send({ inventory: inventoryOf(next, running, onTrial) });
    },
    async sign(change = {}) {
      const { attest } = await desired();
      if (!attest) throw new Error(`${id} has not been challenged.`);
      const { key } = connection.credentials;
      return answerTo(attest, { id, key, image: device.image, ...change });
    },
    async answer(change = {}) {
      await send({ attestation: await device.sign(change) });
      return device.state();
    },
    nonce: async () => (await desired()).attest?.nonce,
    state: () => app.api.get(`/devices/${id}/attestation`) as Promise<DeviceAttestation>,
    check: () => app.api.post('/devices/attestation/check', { devices: { ids: [id] } }),
    async events() {
      const timeline = await app.api.get(`/devices/${id}/timeline`);
      const { items } = timeline as { items: { kind: string }[] };
      return items.map(({ kind }) => kind).filter((kind) => kind.startsWith('attestation'));
    },
  };
  await device.boot(image);
  return device;
}
