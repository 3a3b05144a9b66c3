import { expect } from '@playwright/test';
import { button, confirm, download, expectAccessible, row, test } from './fixtures.ts';

function spreadsheet(lines: string[]) {
  const buffer = Buffer.from(`\ufeff${lines.join('\r\n')}`, 'utf16le');
  return { name: 'batch.csv', mimeType: 'text/csv', buffer };
}

test('an import names its bad row, then enrols the fixed file', async ({ owner: page }) => {
  await page.goto('/devices?search=pier');
  await button(page, 'Import CSV').click();
  const dialog = page.getByRole('dialog');
  const chooser = dialog.locator('input[type=file]');

  await chooser.setInputFiles(
    spreadsheet(['MAC;Name', 'AA:00:00:00:00:01;Pier north', 'aa00.0000.0001;Pier south']),
  );
  await expect(
    dialog.getByRole('table', { name: 'Problems' }).getByRole('cell').first(),
  ).toHaveText('3');
  await expect(button(dialog, 'Enrol devices')).toHaveAccessibleDescription(/Fix the problems/);
  await expectAccessible(page);

  await chooser.setInputFiles(
    spreadsheet(['MAC;Name', 'AA:00:00:00:00:01;Pier north', 'aa00.0000.0002;Pier Łódź']),
  );
  await expect(row(dialog, 'aa0000000002')).toContainText('Pier Łódź');
  await button(dialog, 'Enrol 2 devices').click();

  await expect(button(dialog, 'Done')).toBeDisabled();
  const { devices } = JSON.parse((await download(button(dialog, 'Download credentials'))).text);
  expect(devices.map(({ id }) => id)).toEqual(['aa0000000001', 'aa0000000002']);
  expect(devices[0].credentials.key).toContain('PRIVATE KEY');
  await confirm(page, 'Done');
  await expect(page.getByText('2 devices found.')).toBeVisible();
  await expect(button(page, 'Import CSV')).toBeFocused();
});

test('devices are paged, sorted, changed in bulk and exported', async ({ owner: page, sublet }) => {
  const ids = Array.from({ length: 55 }, (_, index) => `meter-${100 + index}`);
  await sublet.api.post('/devices/import', ['id', ...ids].join('\n'));
  await sublet.addTenant('flow');

  await page.goto('/devices');
  await page.getByRole('searchbox').fill('meter-');
  await expect(page.getByText('55 devices found.')).toBeVisible();
  await button(page, 'Next').click();
  await expect(page.getByRole('row')).toHaveCount(1 + 5);
  await button(page, 'Device').click();
  await expect(page.getByRole('row').nth(1)).toContainText('meter-154');

  await page.getByLabel('Select meter-154').check();
  await button(page, 'Add tags').click();
  await page.getByRole('dialog').getByRole('combobox', { name: 'Tags' }).fill('roof');
  await confirm(page, 'Add tags');
  await expect(row(page, 'roof')).toHaveCount(1);

  await page.getByLabel('Select all on this page').check();
  await button(page, 'Select all 55').click();
  await button(page, 'Place task').click();
  await page.getByRole('combobox', { name: 'Task' }).fill('flo');
  await page.getByRole('listbox').getByRole('option', { name: 'flow' }).click();
  await expect(page.getByRole('dialog')).toHaveAccessibleName('Place flow on 55 devices?');
  await confirm(page, 'Place task');
  expect(await sublet.api.get('/tasks/flow')).toMatchObject({ deviceCount: 55 });

  await page.getByLabel('Tag', { exact: true }).selectOption('roof');
  await expect(page.getByText('1 device found.')).toBeVisible();
  const { text } = await download(button(page, 'Export CSV'));
  expect(text.match(/meter-\d+/g)).toEqual(['meter-154']);
});

test('a device loses a task, changes its certificate and is archived', async ({
  owner: page,
  sublet,
}) => {
  await sublet.addTenant('parking');
  const device = await sublet.addDevice('kerb-1', ['parking']);
  await page.goto('/devices/kerb-1');

  await button(page, 'Remove').click();
  await expect(page.getByRole('dialog')).toHaveAccessibleName('Remove parking from kerb-1?');
  await confirm(page, 'Remove task');
  await expect(page.getByText('No tasks on this device')).toBeVisible();

  await button(page, 'Revoke').click();
  await expect(page.getByRole('dialog')).toContainText('its only valid certificate');
  await confirm(page, 'Revoke certificate');
  const certificates = page.getByRole('region', { name: 'Certificates' });
  await expect(certificates).toContainText('Revoked');
  await expect.poll(() => device.client.connected).toBe(false);

  await button(page, 'Rotate').click();
  await button(page, 'Issue certificate').click();
  expect((await download(button(page, 'Private key'))).name).toBe('kerb-1.key');
  await confirm(page, 'Done');
  await expect(certificates).toContainText('Valid');

  await button(page, 'Archive').click();
  await confirm(page, 'Archive');
  await expect(button(page, 'Place a task')).toHaveAccessibleDescription(/archived/);
});

test('fleets, tenants and tasks are edited and retired', async ({ owner: page, sublet }) => {
  await sublet.addTenant('harbour');

  await page.goto('/fleets');
  await button(page, 'New fleet').click();
  await page.getByLabel('Name').fill('Quay cranes');
  await page.getByLabel('Chip').selectOption('ESP32-C6');
  await confirm(page, 'Add fleet');
  await expect(row(page, 'quay-cranes')).toContainText('ESP32-C6');
  await button(row(page, 'quay-cranes'), 'Delete').click();
  await confirm(page, 'Delete fleet');
  await expect(row(page, 'quay-cranes')).toBeHidden();

  await page.goto('/tasks/harbour');
  await button(page, 'Edit').click();
  await page.getByRole('combobox', { name: 'Tier' }).selectOption('Priority');
  await page.getByLabel('Stack (bytes)').fill('8192');
  await confirm(page, 'Save');
  const details = page.getByRole('region', { name: 'Details' });
  await expect(details).toContainText(/Priority.*8 KiB/);

  await details.getByRole('link').click();
  await expect(page.getByRole('region', { name: 'CPU by task' })).toBeVisible();
  await button(page, 'Edit').click();
  await page.getByLabel('Name').fill('Harbour Watch');
  await confirm(page, 'Save');
  await expect(page.getByRole('heading', { name: 'Harbour Watch' })).toBeVisible();
  await button(page, 'Archive').click();
  await confirm(page, 'Archive');
  await button(page, 'Restore').click();
  await confirm(page, 'Restore');
  await expect(button(page, 'New task')).toBeEnabled();
});
