import { HOUR_MS } from '@sublet/schemas/durations';
import type { App } from '../support/app.ts';
import { connectDevice, type Credentials } from '../support/device.ts';

export interface Lease {
  tenant: string;
  currency?: string;
  tier?: string;
  stackBytes?: number;
  codeBytes?: number;
  /** When the task was placed, on one device for each. */
  since: string[];
}

/** A tenant with one task, `TENANT-task`, on devices of its own, `TENANT-0` and on. */
export async function addLease(app: App, lease: Lease) {
  const { tenant, currency = 'EUR', tier = 'standard', since, ...sizes } = lease;
  const task = `${tenant}-task`;
  await app.api.post('/tenants', { id: tenant, name: `Tenant ${tenant}`, currency });
  await app.api.post('/tasks', { id: task, tenant, tier, ...sizes });

  const devices: { id: string; credentials: Credentials }[] = [];
  for (const [n, placedAt] of since.entries()) {
    const id = `${tenant}-${n}`;
    devices.push((await app.api.post('/devices', { id })) as (typeof devices)[number]);
    await app.api.post('/placements', { task, device: id, since: placedAt });
  }

  let epochs = 0;
  /** Reports ticks that ran evenly in the `hours` up to `until`, in an epoch of their own. */
  async function run(ticks: number, until: string, { hours = 240, device = 0 } = {}) {
    const enrolled = devices[device];
    if (!enrolled) throw new Error(`${tenant} has no device ${device}`);
    const report = {
      epoch: `epoch-${++epochs}`,
      seq: 1,
      elapsedMs: hours * HOUR_MS,
      time: Date.parse(until),
      tasks: [{ task, tier, ticks, preemptedTicks: Math.floor(ticks / 4) }],
    };
    const connection = await connectDevice(app.config.deviceMqttUrl, enrolled);
    await connection.report(report);
    await connection.end();
  }

  return {
    task,
    run,
    bill: (month: string) => app.api.get(`/tenants/${tenant}/bill?month=${month}`),
    finalise: (month: string) => app.api.post('/invoices', { tenant, month }),
  };
}
