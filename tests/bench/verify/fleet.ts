import { HOUR_MS } from '@sublet/schemas/durations';
import { importResult } from '@sublet/schemas/http/device-import';
import { startOfMonth } from '@sublet/schemas/months';
import { z } from 'zod';
import type { Client } from '../../support/client.ts';
import { withReceipts } from '../../support/receipts.ts';

export const TENANT = 'acme';
export const TASKS = ['air', 'noise', 'parking', 'lighting'];
/**
 * Each device signs after these hours of its epoch, and the evidence needs only the last. A file's
 * size does not depend on how long an epoch ran, but ingest writes a row for each hour.
 */
const SIGNING_HOURS = [1, 2];

const PROGRAM = 'ab'.repeat(32);

type Device = z.infer<typeof importResult>['devices'][number];

/** One tenant's tasks on every device, since `month` began. */
export async function enrolFleet(api: Client, count: number, month: string): Promise<Device[]> {
  const ids = Array.from({ length: count }, (_, n) => `device-${String(n).padStart(5, '0')}`);
  const { devices } = importResult.parse(
    await api.post('/devices/import', ['id', ...ids].join('\n')),
  );

  const since = startOfMonth(month).toISOString();
  await api.post('/tenants', { id: TENANT, name: TENANT, currency: 'EUR' });
  for (const task of TASKS) {
    await api.post('/tasks', { id: task, tenant: TENANT, tier: 'standard' });
    await api.post('/placements/bulk', { action: 'place', task, devices: { filter: {} }, since });
  }
  return devices;
}

/** A device's reports of the month, each with a receipt for every task. */
export function signedReports({ id, credentials }: Device, n: number, month: string) {
  const signer = { id, credentials: { key: z.string().parse(credentials.key) } };

  return SIGNING_HOURS.map((hour) => {
    const report = {
      epoch: (2 ** 52 + n).toString(16),
      seq: hour,
      ack: true,
      elapsedMs: hour * HOUR_MS,
      time: startOfMonth(month).getTime() + hour * HOUR_MS,
      tasks: TASKS.map((task, t) => ({
        task,
        tier: 'standard',
        ticks: hour * (400_000 + n * 7 + t * 131),
        slices: hour * 40_000,
        preemptions: hour * 1000,
      })),
    };
    return { device: id, report: withReceipts(signer, report, { program: PROGRAM }) };
  });
}
