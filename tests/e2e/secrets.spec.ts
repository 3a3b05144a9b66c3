import { expect } from '@playwright/test';
import { signInAsTenant } from './billing.ts';
import { button, confirm, expectAccessible, report, test } from './fixtures.ts';

test.use({ installation: 'programs', viewport: { width: 375, height: 720 } });

test('a tenant adds, replaces and deletes secrets on a phone', async ({ page, sublet }) => {
  await sublet.addTenant('notary');
  const device = await sublet.addDevice('desk-1', ['notary']);
  await signInAsTenant(page, sublet, 'notary');
  await page.goto('/tasks/notary');
  const panel = page.getByRole('region', { name: 'Secrets' });
  const dialog = page.getByRole('dialog');
  const value = dialog.getByRole('textbox', { name: 'Secret' });
  const stamp = panel.getByRole('group', { name: 'stamp' });

  await button(panel, 'Add a secret').click();
  await dialog.getByLabel('Name').fill('stamp');
  await dialog.getByLabel('MAC key').check();
  await value.fill('too short');
  await button(dialog, 'Add secret').click();
  await expect(value).toHaveAccessibleDescription(/16 to 64 bytes, and is 9/);
  await value.fill('a key that is long enough');
  await confirm(page, 'Add secret');
  await expect(stamp).toContainText('On 0 of 1 device');

  const { desired } = await sublet.api.get('/devices/desk-1/desired');
  await device.report(report({}, { desiredVersion: desired.version }));
  await expect(stamp).toContainText('On 1 of 1 device');

  await button(panel, 'Add a secret').click();
  await dialog.getByLabel('Name').fill('seal');
  await dialog.getByLabel('Signing key').check();
  await confirm(page, 'Add secret');
  await button(panel, 'Public key of seal').click();
  await expect(dialog).toContainText('BEGIN PUBLIC KEY');
  await button(dialog, 'Close').click();
  await expect(panel).toContainText('Billed for 66 B on each device: €0.00 so far this month');
  await expectAccessible(page);
  expect(await page.locator('html').evaluate((html) => html.scrollWidth)).toBe(375);

  await button(panel, 'Replace stamp').click();
  await expect(value).toBeEmpty();
  await value.fill('another key, as long as that');
  await confirm(page, 'Replace secret');
  await expect(stamp).toContainText('On 0 of 1 device');
  await button(panel, 'Delete stamp').click();
  await expect(dialog).toContainText('Delete stamp on 1 device?');
  await confirm(page, 'Delete secret');
  await expect(stamp).toBeHidden();
  await device.end();
});
