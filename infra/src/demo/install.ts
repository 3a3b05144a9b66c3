import { enrolment } from '@sublet/schemas/http/certificates';
import { type ApiClient, ApiRefusal } from '../system/api-client.ts';
import { inParallel } from '../system/in-parallel.ts';
import { DEMO_DEVICES, DEMO_FLEETS, type DemoDevice, PILOT } from './devices.ts';
import { historyStartMs, type Memory, pilotStartMs } from './memory.ts';
import { DEMO_TASKS, DEMO_TENANTS } from './tenants.ts';

const KIB = 1024;
const DEVICES_AT_ONCE = 4;

/** Gives `undefined` if an interrupted start made it already, or a user archived what it needs. */
export async function unlessInConflict(call: Promise<unknown>): Promise<unknown> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof ApiRefusal && error.status === 409) return undefined;
    throw error;
  }
}

export function create(api: ApiClient, path: string, body: object): Promise<unknown> {
  return unlessInConflict(api.post(path, body));
}

export async function installTenants(api: ApiClient): Promise<void> {
  for (const tenant of DEMO_TENANTS) await create(api, '/tenants', tenant);
}

export async function enrol(
  api: ApiClient,
  { credentials }: Memory,
  device: Pick<DemoDevice, 'id' | 'name' | 'tags'> & { fleet: string },
): Promise<void> {
  const { id, name, fleet, tags } = device;
  if (credentials.value[id]) return;

  // A key is shown once: if the demo was killed before saving it, the device needs another.
  const enrolled =
    (await create(api, '/devices', { id, name, fleet, tags, simulated: true })) ??
    (await create(api, `/devices/${id}/certificates`, {}));
  if (enrolled === undefined) return;
  credentials.value[id] = enrolment.parse(enrolled).credentials;
  await credentials.save();
}

async function place(api: ApiClient, task: string, ids: string[], sinceMs: number): Promise<void> {
  const since = new Date(sinceMs).toISOString();
  await create(api, '/placements/bulk', { action: 'place', task, devices: { ids }, since });
}

export async function installFleet(api: ApiClient, memory: Memory): Promise<void> {
  for (const { id, name, chip } of DEMO_FLEETS) await create(api, '/fleets', { id, name, chip });
  await inParallel(DEMO_DEVICES, DEVICES_AT_ONCE, (device) => enrol(api, memory, device));

  for (const { id, tenant, tier, sizesKib } of DEMO_TASKS) {
    await create(api, '/tasks', {
      id,
      tenant,
      tier,
      stackBytes: sizesKib.stack * KIB,
      memoryBytes: sizesKib.memory * KIB,
      codeBytes: sizesKib.code * KIB,
    });
    const ids = DEMO_DEVICES.filter(({ tasks }) => tasks.includes(id)).map((device) => device.id);
    if (id === PILOT.task) await place(api, id, PILOT.devices, pilotStartMs(memory));
    await place(api, id, ids, historyStartMs(memory));
  }
}
