import { expect } from '@playwright/test';
import { expectAccessible, report, row, test } from './fixtures.ts';

const inventory = {
  firmware: { chip: 'linux', version: '1.0.0', digest: 'd'.repeat(64) },
  tasks: [],
  services: ['sensors', 'mailboxes', 'files', 'partitions', 'device_calls'],
  sensors: [{ name: 'temperature', unit: 'C' }],
  calls: ['set_pin'],
  files: [{ task: 'hive', store: 'flash', count: 2, bytes: 700 }],
  mailboxes: [{ task: 'hive', count: 1, bytes: 32 }],
  partitions: {
    taskMemoryBytes: 65_536,
    tasks: [
      {
        task: 'hive',
        memoryBytes: 16_384,
        rights: ['files', 'children', 'sensor:temperature'],
        children: [
          { id: 2, parent: 1, name: 'filter', memoryBytes: 2048, rightBits: 4, cpuUs: 40_000 },
          { id: 1, name: 'sampler', memoryBytes: 8192, rightBits: 6, cpuUs: 950_000 },
        ],
      },
    ],
  },
};

test("a device's page shows its services, and what each partition can reach", async ({
  owner: page,
  sublet,
}) => {
  await sublet.addTenant('hive');
  const device = await sublet.addDevice('hive-1', ['hive']);
  await device.report(report({}, { inventory }));
  await page.goto('/devices/hive-1');

  const table = page.getByRole('table', { name: 'Partitions' });
  await expect(table.getByRole('row')).toContainText(['Partition', 'hive', 'sampler', 'filter']);
  await expect(row(table, 'sampler')).toContainText('children, sensor:temperature');
  await expect(row(table, 'sampler')).toContainText('12.5%');
  await expect(page.getByText('hive: 2 files in flash, 700 B')).toBeVisible();
  await expectAccessible(page);
});
