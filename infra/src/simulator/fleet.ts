import { type Access, createApiClient } from '../system/api-client.ts';
import { StackError } from '../system/errors.ts';
import { DeviceConnection } from './connection.ts';
import { enrolFleet, recordFactoryImage } from './enrol.ts';
import type { FleetPlan } from './fleet-plan.ts';
import { Rig } from './rig.ts';
import type { Firmware } from './updates/driver.ts';
import type { SimulatedTask } from './workload.ts';

export interface Member {
  id: string;
  rig: Rig;
  tasks: SimulatedTask[];
}

/** Enrols the plan's devices, and gives each a rig that has yet to connect. */
export async function rigFleet(
  access: Access,
  plan: FleetPlan,
  { firmware, startMs }: { firmware: Firmware; startMs: number },
): Promise<Member[]> {
  const api = createApiClient(access);
  const enrolled = await enrolFleet(api, plan, startMs);
  await recordFactoryImage(api, plan.id, firmware.image);
  return plan.devices.map((planned) => {
    const { id, tasks } = planned;
    const credentials = enrolled.get(id);
    if (!credentials) throw new StackError(`Sublet gave no credentials for ${id}.`);
    const connection = new DeviceConnection(access.mqttUrl, { id, credentials });
    return { id, tasks, rig: new Rig({ ...planned, firmware }, connection, startMs) };
  });
}
