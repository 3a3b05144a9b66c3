import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND_MS } from '@sublet/schemas/durations';
import { pageOf } from '@sublet/schemas/http/common';
import { rollout, rolloutPreview } from '@sublet/schemas/http/rollouts';
import { standInOf } from '../simulator/updates/stand-in.ts';
import type { ApiClient } from '../system/api-client.ts';
import { unlessRefused } from './control.ts';
import { DEMO_FLEETS, FIRST_VERSION } from './devices.ts';
import { writeDemoImage } from './images.ts';
import type { Memory } from './memory.ts';
import { publish } from './signing.ts';

const NEXT_VERSION = '1.1.0-demo';
const ROLLED_OUT_FLEET = 'demo-street';
const INVENTORY_PATIENCE_MS = 30 * SECOND_MS;
const POLL_MS = 500;
/** No waiting, so that it is over by the time that somebody has signed in. */
const SETTINGS = { soakSeconds: 0, waitSeconds: 0, failurePercent: 20 };

/** A device that has reported, but not yet what it runs, would be left out. */
async function untilDevicesAreKnown(api: ApiClient, wanted: object): Promise<void> {
  const giveUpAtMs = Date.now() + INVENTORY_PATIENCE_MS;
  while (Date.now() < giveUpAtMs) {
    const preview = rolloutPreview.parse(await api.post('/rollouts/preview', wanted));
    const isAnyUnknown = preview.leftOut.some(({ reason }) => reason === 'takes_no_updates');
    if (!isAnyUnknown && preview.online >= preview.included - 1) return;
    await sleep(POLL_MS);
  }
}

async function rollOut(api: ApiClient, fleet: string, release: string): Promise<void> {
  if (pageOf(rollout).parse(await api.get('/rollouts', { fleet })).items.length > 0) return;
  const name = 'Street lights to 1.1.0 (demo)';
  const wanted = { name, release, devices: { filter: { fleet } }, settings: SETTINGS };
  await untilDevicesAreKnown(api, wanted);
  await api.post('/rollouts', wanted);
}

/** Gives each modelled fleet its own release and a newer one, and rolls one out. Safe to repeat. */
export async function stageRollout(api: ApiClient, { releaseKey }: Memory): Promise<void> {
  async function stage({ id, chip }: (typeof DEMO_FLEETS)[number]): Promise<void> {
    const notes = `For the simulated devices of ${id}. It holds no code, and a board refuses it`;
    const imageOf = (version: string) => writeDemoImage(standInOf(chip, version), releaseKey);
    await publish(api, releaseKey, imageOf(FIRST_VERSION), notes);
    const next = await publish(api, releaseKey, imageOf(NEXT_VERSION), notes);
    if (id === ROLLED_OUT_FLEET) await rollOut(api, id, next.id);
  }
  for (const fleet of DEMO_FLEETS) await unlessRefused(stage(fleet));
}
