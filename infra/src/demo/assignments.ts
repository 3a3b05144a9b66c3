import { desiredState } from '@sublet/schemas/http/bans';
import { pageOf } from '@sublet/schemas/http/common';
import { devicePage } from '@sublet/schemas/http/devices';
import { MAX_OPEN_PLACEMENTS, placement } from '@sublet/schemas/http/placements';
import type { SimulatedTask } from '../simulator/workload.ts';
import type { ApiClient } from '../system/api-client.ts';
import { inParallel } from '../system/in-parallel.ts';
import { DEMO_DEVICES } from './devices.ts';
import type { PlacedTask } from './memory.ts';
import { workloadOf } from './tenants.ts';

const DEVICES_AT_ONCE = 8;

/** What each demo device ran while the demo was down. An archived device is absent. */
export type Assignments = Map<string, PlacedTask[]>;

async function runningOn(api: ApiClient, device: string): Promise<PlacedTask[]> {
  const answer = await api.get('/placements', { device, limit: String(MAX_OPEN_PLACEMENTS) });
  const { desired } = desiredState.parse(await api.get(`/devices/${device}/desired`));
  const { items } = pageOf(placement).parse(answer);
  return items.flatMap(({ task, since }) => {
    const wanted = desired.tasks.find((one) => one.task === task);
    return wanted && !wanted.banned ? { task, tier: wanted.tier, sinceMs: Date.parse(since) } : [];
  });
}

/** For history alone, which needs to know since when. Live devices hear their tasks over MQTT. */
export async function readAssignments(api: ApiClient): Promise<Assignments> {
  const answer = await api.get('/devices', { search: 'demo-', simulated: 'true', limit: '1000' });
  const assignments: Assignments = new Map();
  await inParallel(devicePage.parse(answer).items, DEVICES_AT_ONCE, async ({ id }) => {
    const isDemos = DEMO_DEVICES.some((device) => device.id === id);
    if (isDemos) assignments.set(id, await runningOn(api, id));
  });
  return assignments;
}

export function withWorkload(placed: PlacedTask): SimulatedTask {
  return { ...placed, workload: workloadOf(placed.task) };
}
