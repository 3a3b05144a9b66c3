import { pageOf } from '@sublet/schemas/http/common';
import { devicePage } from '@sublet/schemas/http/devices';
import { MAX_OPEN_PLACEMENTS, placement } from '@sublet/schemas/http/placements';
import type { ApiClient } from '../simulator/api-client.ts';
import type { SimulatedTask } from '../simulator/workload.ts';
import { DEMO_DEVICES } from './devices.ts';
import type { PlacedTask } from './memory.ts';
import { workloadOf } from './tenants.ts';

/** What each demo device should run, as users have left it. An archived device is absent. */
export type Assignments = Map<string, { version: number; tasks: PlacedTask[] }>;

async function tasksOn(api: ApiClient, device: string): Promise<PlacedTask[]> {
  const answer = await api.get('/placements', { device, limit: String(MAX_OPEN_PLACEMENTS) });
  const { items } = pageOf(placement).parse(answer);
  return items.map(({ task, tier, since }) => ({ task, tier, sinceMs: Date.parse(since) }));
}

/** Reads placements only for the devices whose desired version has moved on from `known`. */
export async function readAssignments(api: ApiClient, known?: Assignments): Promise<Assignments> {
  const answer = await api.get('/devices', { search: 'demo-', simulated: 'true', limit: '1000' });
  const assignments: Assignments = new Map();
  for (const { id, desiredVersion: version } of devicePage.parse(answer).items) {
    if (!DEMO_DEVICES.some((device) => device.id === id)) continue;
    const last = known?.get(id);
    assignments.set(
      id,
      last?.version === version ? last : { version, tasks: await tasksOn(api, id) },
    );
  }
  return assignments;
}

export function withWorkload(placed: PlacedTask): SimulatedTask {
  return { ...placed, workload: workloadOf(placed.task) };
}
