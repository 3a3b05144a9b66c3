import { expect } from '@playwright/test';
import { button, confirm, expectAccessible, row, stat, test } from './fixtures.ts';

test('a plan is edited with a live preview, and a bad band is refused', async ({
  owner: page,
  sublet,
}) => {
  await sublet.addTenant('bulk-buyer', 'Bulk Buyer');
  const preview = page.getByRole('region', { name: 'Preview' });
  const stack = stat(page, 'Stack');

  await test.step('a new plan begins as a copy of the default', async () => {
    await page.goto('/plans/editor/new');
    await page.getByLabel('Name').fill('Bulk');
    // 2,000 million ticks over four tiers make 20.00, and the reservations 9.20.
    await expect(preview).toContainText('Total before tax€29.20');
    await button(page, 'Add plan').click();
    await page.getByRole('link', { name: 'Change prices' }).click();
  });

  await test.step('overlapping bands are refused beside the band, and nothing is saved', async () => {
    await stack.getByLabel('Model').selectOption('Graduated');
    await button(stack, 'Add band').click();
    await button(stack, 'Add band').click();
    await stack.getByLabel('Band 1 up to').fill('100');
    await stack.getByLabel('Band 1 price').fill('0.10');
    await stack.getByLabel('Band 2 up to').fill('50');
    await stack.getByLabel('Band 2 price').fill('0.05');
    await stack.getByLabel('Band 2 flat fee').fill('2');
    await stack.getByLabel('Band 3 price').fill('0.01');
    await button(page, 'Add version').click();

    await expect(page.getByText('Nothing was saved.')).toBeVisible();
    await expect(stack.getByLabel('Band 2 up to')).toBeFocused();
    await expect(stack.getByLabel('Band 2 up to')).toHaveAccessibleDescription(/overlaps/);
    expect((await sublet.api.get('/plans/bulk')).versions).toHaveLength(1);
    await expectAccessible(page);
  });

  await test.step('the preview follows prices, samples and limits', async () => {
    await stack.getByLabel('Band 2 up to').fill('200');
    await preview.getByLabel('Sample of Stack').fill('300');
    // 100 at 0.10, 100 at 0.05, 100 at 0.01 and the fee.
    await expect(stack).toContainText('The sample costs €18.00');
    await expect(preview).toContainText('Total before tax€43.20');
    await page.getByLabel('Minimum (EUR)').fill('50');
    await expect(preview).toContainText('Top-up to the minimum€6.80');

    await button(page, 'Add version').click();
    await expect(row(page, 'Stack')).toContainText('Up to 200: €0.05 per KiB-month, plus €2');
    await expect(page.getByRole('table', { name: 'Versions' })).toContainText('Scheduled');
    await expectAccessible(page);
  });

  await test.step('a tenant moves to it from next month', async () => {
    await page.goto('/tenants/bulk-buyer');
    await button(page, 'Change plan').click();
    await page.getByRole('dialog').getByLabel('Plan').selectOption('Bulk');
    await confirm(page, 'Move tenant');
    const history = page.getByRole('table', { name: 'Plans' });
    await expect(row(history, 'Bulk')).toContainText('Scheduled');
    await expect(row(history, 'Default plan')).toContainText('Current');
  });

  await test.step('an operator reads the plan, and cannot change it', async () => {
    const { email, password } = await sublet.addUser('plan-reader@example.com', 'operator');
    const operator = { email, password };
    await page.context().clearCookies();
    await expect(await page.request.post('/api/v1/session', { data: operator })).toBeOK();

    await page.goto('/plans/bulk');
    await expect(preview).toContainText('Total before tax€29.20');
    await expect(page.getByRole('main').getByRole('button')).toHaveCount(0);
    await expect(page.getByRole('link', { name: 'Change prices' })).toBeHidden();
  });
});
