import { DAY_MS } from '@sublet/schemas/durations';
import { importResult } from '@sublet/schemas/http/device-import';
import { startOfMonth } from '@sublet/schemas/months';
import { z } from 'zod';
import type { Client } from '../../support/client.ts';
import { withReceipts } from '../../support/receipts.ts';

export const TENANT = 'acme';
export const TASKS = ['air', 'noise', 'parking', 'lighting'];
/** The days of the month on which each device signs. The evidence needs only the last. */
const SIGNING_DAYS = [10, 20];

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

  return SIGNING_DAYS.map((day) => {
    const report = {
      epoch: (2 ** 52 + n).toString(16),
      seq: day,
      ack: true,
      elapsedMs: day * DAY_MS,
      time: startOfMonth(month).getTime() + day * DAY_MS,
      tasks: TASKS.map((task, t) => ({
        task,
        tier: 'standard',
        ticks: day * (1_000_000 + n * 7 + t * 131),
        slices: day * 40_000,
        preemptions: day * 1000,
      })),
    };
    return { device: id, report: withReceipts(signer, report, { program: PROGRAM }) };
  });
}
