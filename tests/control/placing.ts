import { addTask, enrol, uniqueId } from '../fleet/helpers.ts';
import type { App } from '../support/app.ts';

/** A new fleet with this capacity, and its devices' ids in order. */
export async function addFleet(app: App, deviceCount: number, capacity?: object) {
  const fleet = uniqueId('fleet');
  await app.api.post('/fleets', { id: fleet, name: fleet });
  if (capacity) await app.api.patch(`/fleets/${fleet}/capacity`, capacity);

  const devices = Array.from({ length: deviceCount }, (_, index) => `${fleet}-${index}`);
  for (const id of devices) await enrol(app, { id, fleet });
  return { fleet, devices };
}

export async function addSizedTask(app: App, shape: object, tenant?: string): Promise<string> {
  const { task } = await addTask(app, tenant);
  await app.api.patch(`/tasks/${task}`, shape);
  return task;
}

/** The devices on which the task is placed now, in order. */
export async function hostsOf(app: App, task: string): Promise<string[]> {
  const open = await app.db
    .selectFrom('placements')
    .select('device_id')
    .where('task_id', '=', task)
    .where('until', 'is', null)
    .orderBy('device_id')
    .execute();
  return open.map((placement) => placement.device_id);
}
