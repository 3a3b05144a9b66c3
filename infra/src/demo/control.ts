import { SECOND_MS } from '@sublet/schemas/durations';
import { ban } from '@sublet/schemas/http/bans';
import { pageOf } from '@sublet/schemas/http/common';
import { type FleetSettings, fleetWithSettings } from '@sublet/schemas/http/fleet-settings';
import { requestPage } from '@sublet/schemas/http/requests';
import { type ApiClient, ApiRefusal } from '../system/api-client.ts';
import { STAGED } from './devices.ts';
import type { DemoFleetId } from './tenants.ts';

/** Far quicker than a real fleet's, so that the dashboard has something to show. */
const SETTINGS: Record<DemoFleetId, Partial<FleetSettings>> = {
  'demo-street': { reportIntervalMs: 10 * SECOND_MS },
  'demo-buildings': { reportIntervalMs: 7 * SECOND_MS },
  'demo-fields': {
    // No longer than its sleep, so that it reports at every wake.
    reportIntervalMs: 8 * SECOND_MS,
    sleepMs: 8 * SECOND_MS,
    awakeMa: 22,
    radioMa: 80,
    asleepMa: 0.01,
    radioMsPerReport: 300,
    batteryMah: 19_000,
    volts: 3.6,
  },
};

const BANS = [
  {
    task: 'demo-noise-map',
    device: 'demo-street-06',
    reason: 'The microphone is being replaced (demo).',
    isLifted: true,
  },
  {
    task: 'demo-pollen-model',
    devices: { filter: { fleet: 'demo-fields' } },
    reason: 'It drains the batteries of the field stations (demo).',
  },
  {
    task: 'demo-air-quality',
    device: STAGED.offline[0],
    reason: 'Its sensor here reads far too high (demo).',
  },
];

const STANDING_PLACEMENT = { task: 'demo-air-quality', fleet: 'demo-street' };

const REQUEST = {
  kind: 'tier',
  task: 'demo-pollen-model',
  tier: 'standard',
  note: 'Our forecasts come late when the lamp posts are busy (demo).',
};

/** Done already, or a user has changed what it needs. Either way the demo goes on without it. */
export async function unlessRefused(work: Promise<unknown>): Promise<void> {
  try {
    await work;
  } catch (error) {
    if (!(error instanceof ApiRefusal && [404, 409, 422].includes(error.status))) throw error;
  }
}

export async function changeSettings(
  api: ApiClient,
  fleet: string,
  changes: Partial<FleetSettings>,
) {
  const path = `/fleets/${fleet}/settings`;
  const { settings } = fleetWithSettings.parse(await api.get(path));
  await api.put(path, { ...settings, ...changes });
}

export async function installSettings(api: ApiClient): Promise<void> {
  for (const [fleet, changes] of Object.entries(SETTINGS)) {
    await unlessRefused(changeSettings(api, fleet, changes));
  }
}

async function stageBan(api: ApiClient, { isLifted, ...wanted }: (typeof BANS)[number]) {
  const { items } = pageOf(ban).parse(await api.get('/bans', { task: wanted.task }));
  const staged =
    items.find(({ reason }) => reason === wanted.reason) ??
    ban.parse(await api.post('/bans', wanted));
  if (isLifted) await api.post(`/bans/${staged.id}/lift`);
}

async function stageRequest(api: ApiClient): Promise<void> {
  const { total } = requestPage.parse(await api.get('/requests', { task: REQUEST.task }));
  if (total === 0) await api.post('/requests', REQUEST);
}

/** Bans in each state, a standing placement and an open request. Safe to repeat. */
export async function stageControl(api: ApiClient): Promise<void> {
  for (const wanted of BANS) await unlessRefused(stageBan(api, wanted));
  await unlessRefused(api.post('/standing-placements', STANDING_PLACEMENT));
  await unlessRefused(stageRequest(api));
}
