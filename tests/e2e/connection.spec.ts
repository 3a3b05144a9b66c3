import { expect } from '@playwright/test';
import { button, confirm, expectAccessible, report, row, test } from './fixtures.ts';

test.use({ installation: 'connection' });

const firmware = { chip: 'esp32s3', version: '1.4.0', digest: 'ab'.repeat(32) };

test("a board's health is in plain words, and a Wi-Fi change that fails is tried again", async ({
  owner: page,
  sublet,
}) => {
  await sublet.addTenant('tides');
  await sublet.api.post('/fleets', { id: 'beacons', name: 'Buoys' });
  const device = await sublet.addDevice('beacon-1', ['tides']);
  await sublet.api.patch('/devices/beacon-1', { fleet: 'beacons' });
  const tasks = [{ task: 'tides', state: 'no_memory' }];
  let seq = 0;
  const tell = (connection, extra = {}) =>
    device.report(report({}, { seq: ++seq, inventory: { firmware, tasks, connection }, ...extra }));
  const desired = async () => (await sublet.api.get('/devices/beacon-1/desired')).desired;
  await tell(
    { revision: 0 },
    {
      health: {
        resetReason: 'brown_out',
        signalDbm: -84,
        freeHeapBytes: 90_112,
        deadlineMisses: 2,
      },
      events: [{ id: 1, kind: 'crash', task: 'tides', trap: 'division_by_zero' }],
    },
  );

  await page.goto('/devices/beacon-1');
  await expect(page.getByRole('region', { name: 'Health' })).toContainText(
    /1\.4\.0.*esp32s3.*Supply voltage dipped.*-84 dBm, weak.*88 KiB/,
  );
  await expect(page.getByRole('table', { name: 'Tasks' })).toContainText('Not enough memory');
  await expect(row(page, 'Task crashed')).toContainText('tides: Divided by zero');

  const dialog = page.getByRole('dialog');
  const panel = page.getByRole('region', { name: 'Connection' });
  const password = dialog.getByLabel('Wi-Fi password');
  await button(panel, 'Change network').click();
  await dialog.getByLabel('Wi-Fi network').fill('Harbour');
  await password.fill('short');
  await button(dialog, 'Change 1 device').click();
  await expect(dialog).toContainText('Must be 8 to 63');
  await expectAccessible(page);
  await password.fill('long enough');
  await confirm(page, 'Change 1 device');
  await expect(panel).toContainText('Pending');

  await tell({ revision: 0, failedRevision: (await desired()).connection.revision });
  await expect(panel).toContainText('Failed, fell back');
  await page.goto('/fleets/beacons');
  await expect(panel).toContainText('1 failed');
  await button(panel, 'Try again').click();
  await confirm(page, 'Try again');
  await tell({ revision: (await desired()).connection.revision });
  await expect(panel).toContainText('1 applied');

  await page.goto('/devices?fleet=beacons');
  await row(page, 'beacon-1').getByRole('checkbox').check();
  await button(page, 'Connection').click();
  await page.getByRole('menuitem', { name: 'Restart' }).click();
  await expect(dialog).toHaveAccessibleName('Restart 1 device?');
  await confirm(page, 'Restart');
  expect(await desired()).toHaveProperty('restartIn');
  await device.end();
});
