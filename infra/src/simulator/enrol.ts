import { importResult } from '@sublet/schemas/http/device-import';
import type { ApiClient } from '../system/api-client.ts';
import type { FleetPlan } from './fleet-plan.ts';
import type { RunningImage } from './updates/flash.ts';
import { measureImage } from './updates/stand-in.ts';

/** Creates all that the plan names, and gives each device's credentials. */
export async function enrolFleet(api: ApiClient, plan: FleetPlan, sinceMs: number) {
  // First, as they need the highest role: a weaker token then fails with nothing made.
  for (const id of plan.tenants) {
    await api.post('/tenants', { id, name: `${id} (simulated)`, currency: 'EUR' });
  }
  await api.post('/fleets', { id: plan.id, name: `${plan.id} (simulated)` });

  const csv = ['id', ...plan.devices.map(({ id }) => id)].join('\n');
  const imported = await api.postCsv(`/devices/import?fleet=${plan.id}&simulated=true`, csv);

  const since = new Date(sinceMs).toISOString();
  for (const planned of plan.tasks) {
    const { task, tenant, tier } = planned;
    await api.post('/tasks', { id: task, tenant, tier });
    const ids = plan.devices.filter(({ tasks }) => tasks.includes(planned)).map(({ id }) => id);
    if (ids.length === 0) continue;
    await api.post('/placements/bulk', { action: 'place', task, devices: { ids }, since });
  }

  const { devices } = importResult.parse(imported);
  return new Map(devices.map(({ id, credentials }) => [id, credentials]));
}

/** Gives Sublet the hash to check the devices' answers against. It makes no release. */
export async function recordFactoryImage(api: ApiClient, fleet: string, image: RunningImage) {
  const { chip: target, version, digest } = image;
  const { size: sizeBytes, sha256 } = measureImage(image);
  const body = { target, version, digest, programs: [], file: { sizeBytes, sha256 } };
  await api.post(`/fleets/${fleet}/images`, body);
}
