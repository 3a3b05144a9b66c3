import type { App } from '../support/app.ts';
import { connectDevice, type Credentials } from '../support/device.ts';

export const ALL_TIME = 'from=2020-01-01T00:00:00Z&to=2100-01-01T00:00:00Z';

/** A tenant named after each task, with that task on the standard tier. */
export async function addTasks(app: App, ...tasks: string[]): Promise<void> {
  for (const task of tasks) {
    await app.api.post('/tenants', { id: `${task}-co`, name: `${task} company`, currency: 'EUR' });
    await app.api.post('/tasks', { id: task, tenant: `${task}-co`, tier: 'standard' });
  }
}

/** Enrols a device, places the tasks on it long ago, and connects it. */
export async function addDevice(app: App, id: string, tasks: string[]) {
  const enrolled = (await app.api.post('/devices', { id })) as {
    id: string;
    credentials: Credentials;
  };
  for (const task of tasks) {
    await app.api.post('/placements', { task, device: id, since: '2025-01-01T00:00:00Z' });
  }
  const connect = (options = {}) => connectDevice(app.config.deviceMqttUrl, enrolled, options);
  return { ...(await connect()), id, credentials: enrolled.credentials, connect };
}

export function report(
  seq: number,
  elapsedMs: number,
  ticksByTask: Record<string, number>,
  change = {},
) {
  const tasks = Object.entries(ticksByTask).map(([task, ticks]) => ({
    task,
    tier: 'standard',
    ticks,
  }));
  return { epoch: 'e1', seq, elapsedMs, tasks, ...change };
}

export async function countedTicks(app: App, filter: string): Promise<number> {
  const usage = (await app.api.get(`/usage?${ALL_TIME}&${filter}`)) as { total: { ticks: string } };
  return Number(usage.total.ticks);
}
