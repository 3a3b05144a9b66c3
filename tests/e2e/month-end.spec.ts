import { expect } from '@playwright/test';
import { addMonths, FIRST_MONTH, monthOf, startOfMonth } from '@sublet/schemas/months';
import { button, confirm, expectAccessible, report, row, stat, test } from './fixtures.ts';

// Finalising every draft would reach the other tests' tenants.
test.use({ installation: 'month-end' });

const month = addMonths(monthOf(new Date()), -1);

/** Each tenant has one task on one device for the whole month, at a price for each placement. */
const tenants = [
  { id: 'alpha', name: 'Alpha', currency: 'EUR', unitPrice: '10.10' },
  { id: 'beta', name: 'Beta', currency: 'EUR', unitPrice: '20.20' },
  { id: 'gamma', name: 'Gamma', currency: 'EUR', unitPrice: '0.05' },
  { id: 'unpriced', name: 'Unpriced', currency: 'EUR', unitPrice: '1' },
  { id: 'kyoto', name: 'Kyoto', currency: 'JPY', unitPrice: '1500' },
];

test.beforeAll(async ({ sublet }) => {
  const { api } = sublet;
  const device = await sublet.addDevice('meter-1');
  const free = { model: 'unit', unitPrice: '0' };
  const rest = { ticks: { standard: free }, stack: free, memory: free, code: free, secrets: free };

  for (const { id, name, currency, unitPrice } of tenants) {
    const terms = { ...rest, placement: { model: 'unit', unitPrice } };
    await api.post('/tenants', { id, name, currency });
    await api.post('/plans', { id, name, currency, terms });
    await api.put(`/tenants/${id}/plans/${FIRST_MONTH}`, { plan: id });
    await api.post('/tasks', { id, tenant: id, tier: 'standard' });
    await api.post('/placements', { task: id, device: 'meter-1', since: startOfMonth(month) });
  }
  // No plan here has a price for this tier.
  const tasks = [{ task: 'unpriced', tier: 'spot', ticks: 1000 }];
  await device.report(report({}, { tasks, time: Date.parse(`${month}-02T00:00:00Z`) }));
  await device.end();
  await api.post('/holds/review', { decision: 'accept', cause: 'tier_not_given' });
});

test('a month is reviewed and finalised', async ({ owner: page }) => {
  const drafts = page.getByRole('table', { name: 'Drafts' });
  const dialog = page.getByRole('dialog');

  await test.step('the overview leads to the drafts', async () => {
    await page.goto('/');
    await expect(stat(page, 'Forecast, JPY')).toContainText('¥1,500');
    await page.getByRole('link', { name: 'Review 5 drafts to finalise' }).click();
    await expect(stat(page, 'Total in EUR')).toContainText('€31.35');
    await expectAccessible(page);
  });

  await test.step('a warning leads to where it is fixed', async () => {
    await expect(row(drafts, 'Alpha')).toContainText("lack the company's name");
    await row(drafts, 'Alpha').getByRole('link', { name: "your company's" }).click();
    await page.getByLabel('Legal name').fill('Test Devices');
    await page.getByLabel('Address').fill('1 Test Street');
    await page.getByLabel('Days to pay').fill('400');
    await button(page, 'Save').click();
    await expect(page.getByLabel('Days to pay')).toHaveAccessibleDescription(/0 to 365/);
    await page.getByLabel('Days to pay').fill('14');
    await button(page, 'Save').click();
    await expect(page.getByText('Saved the company details.')).toBeVisible();
    await page.goBack();
    await expect(row(drafts, 'Alpha')).toContainText("would lack the tenant's address");
  });

  await test.step('one draft, then the rest, with a total for each currency', async () => {
    await button(row(drafts, 'Alpha'), 'Finalise').click();
    await expect(dialog).toContainText('€10.10');
    await confirm(page, 'Finalise');
    await expect(row(drafts, 'Alpha')).toContainText('Finalised');

    await expect(button(row(drafts, 'Unpriced'), 'Finalise')).toHaveAccessibleDescription(
      /no price/,
    );
    await button(page, 'Finalise all').click();
    await expect(dialog).toContainText('2 drafts in EUR€20.25');
    await expect(dialog).toContainText('1 draft in JPY¥1,500');
    await confirm(page, 'Finalise 3 drafts');
    await expect(page.getByText('Finalised 3 drafts.')).toBeVisible();
    const skipped = page.getByRole('table', { name: 'Skipped tenants' });
    await expect(row(skipped, 'Unpriced')).toContainText('no price for ticks in spot');
    await expect(button(page, 'Finalise all')).toHaveAccessibleDescription(/must be fixed/);
  });

  await test.step('revenue keeps the currencies apart', async () => {
    await page.goto(`/revenue?to=${month}`);
    await expect(row(page.getByRole('table', { name: 'in EUR' }), 'Beta')).toContainText('€20.20');
    await expect(page.getByRole('table', { name: 'in JPY' })).not.toContainText('Beta');
    await page.getByLabel('Group by').selectOption('By fleet');
    await expect(row(page.getByRole('table', { name: 'in EUR' }), 'Default')).toContainText(
      '€31.35',
    );
    await expectAccessible(page);
  });
});
