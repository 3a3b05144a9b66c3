import { expect } from '@playwright/test';
import { button, confirm, expectAccessible, report, row, stat, test } from './fixtures.ts';

// A new tier would show in other tests' plans.
test.use({ installation: 'tiers' });

test('an operator sees what a change of scheduling does before saving it', async ({
  owner: page,
  sublet,
}) => {
  await sublet.addTenant('pollen', 'Pollen Count');
  await sublet.addTenant('traffic', 'Traffic Watch');
  const device = await sublet.addDevice('mast-1', ['pollen', 'traffic']);
  await device.report(report({ pollen: 360_000, traffic: 720_000 }));
  await device.end();
  const dialog = page.getByRole('dialog');
  const shares = dialog.getByRole('region', { name: 'CPU shares' });
  const bills = dialog.getByRole('region', { name: 'Monthly bills' });

  await test.step('a new tier waits for a price', async () => {
    await page.goto('/tiers');
    await button(page, 'New tier').click();
    await dialog.getByLabel('Name').fill('Gold');
    await confirm(page, 'Add tier');
    await expect(row(page, 'Gold')).toContainText('until a plan prices it');
  });

  await test.step('a dearer tier is previewed, and noted on the bill', async () => {
    await page.goto('/tasks/pollen');
    await button(page, 'Edit').click();
    await dialog.getByLabel('Tier').selectOption('Priority');
    await expect(row(shares, 'pollen')).toContainText('50.0%80.0%');
    await expect(row(bills, 'Pollen Count')).toContainText('Will be told');
    await expectAccessible(page);
    await confirm(page, 'Save');
    await page.goto('/tenants/pollen/bill');
    await expect(page.getByText('moved from the standard tier to the priority')).toBeVisible();
  });

  await test.step('a slice that is too long is refused as it is typed', async () => {
    await page.goto('/tiers');
    await button(row(page, 'Priority'), 'Edit').click();
    await dialog.getByLabel('Slice (ms)').fill('5000');
    await expect(dialog.getByLabel('Slice (ms)')).toHaveAccessibleDescription(/1 to 2000/);
    await expect(button(dialog, 'Save')).toBeDisabled();
  });

  await test.step('a fleet gets a battery and round robin', async () => {
    await page.goto('/fleets/default');
    await button(page.getByRole('region', { name: 'Power profile' }), 'Edit').click();
    await dialog.getByLabel('Battery (mAh)').fill('482');
    await confirm(page, 'Save');
    await expect(stat(page, 'Shortest battery life')).toContainText('10 hmast-1');

    const scheduling = page.getByRole('region', { name: 'Scheduling' });
    await button(scheduling, 'Edit').click();
    await dialog.getByLabel('Policy').selectOption('Round robin');
    await expect(dialog).toContainText('Saving tells 2 tenants');
    await confirm(page, 'Save');
    await expect(scheduling).toContainText('Round robin');
  });
});
