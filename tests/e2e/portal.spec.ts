import { expect, type Page } from '@playwright/test';
import { addInvoicedTenant, lastMonth, signInAsTenant } from './billing.ts';
import { button, confirm, expectAccessible, row, stat, test } from './fixtures.ts';

const PHONE = { width: 375, height: 720 };

test.use({ viewport: PHONE });

/** Neither the page nor a table in it needs scrolling sideways. */
async function expectFitsPhone(page: Page): Promise<void> {
  await expectAccessible(page);
  await expect(page.getByText('This could not be loaded')).toHaveCount(0);
  const edges = await page
    .locator('html, main table')
    .evaluateAll((all) => all.map((one) => one.getBoundingClientRect().left + one.scrollWidth));
  expect(Math.max(...edges)).toBeLessThanOrEqual(PHONE.width);
}

test('a tenant follows and questions its bill, on a phone', async ({ page, sublet }) => {
  const { invoice, device, reportDay } = await addInvoicedTenant(sublet, 'tides', 'Tide Tables');
  await signInAsTenant(page, sublet, 'tides');

  await test.step('the home page follows usage, against a budget', async () => {
    await page.goto('/');
    await expect(stat(page, 'Last month')).toContainText('€10.00');
    await expect(page.getByRole('region', { name: 'Unpaid invoices' })).toContainText('€12.00');

    await button(page, 'Set budget').click();
    await page.getByLabel('Budget in EUR').fill('twenty');
    await button(page, 'Save').click();
    await expect(page.getByLabel('Budget in EUR')).toHaveAttribute('aria-invalid', 'true');
    await page.getByLabel('Budget in EUR').fill('20');
    await confirm(page, 'Save');
    await expect(page.getByRole('region', { name: 'Budget' })).toContainText('€20.00 left');

    const tasks = [{ task: 'tides', tier: 'standard', ticks: 800, preemptedTicks: 200 }];
    await device.report({ epoch: 'now', seq: 1, elapsedMs: 1000, tasks });
    await expect(page.getByRole('region', { name: 'Preempted turns' })).toContainText('25.0%');
    await expectFitsPhone(page);
  });

  await test.step('what cannot be loaded says so, and does not pass for nothing owed', async () => {
    const failing = /\/api\/v1\/(invoices|tenants\/tides\/bill)\?/;
    await page.route(failing, (route) => route.abort());
    await page.reload();
    await expect(stat(page, 'Last month')).toContainText('Not loaded');
    const unpaid = page.getByRole('region', { name: 'Unpaid invoices' });
    await expect(unpaid).toContainText('This could not be loaded');

    await page.unroute(failing);
    await page.reload();
    await expect(unpaid).toContainText('€12.00');
  });

  await test.step('late usage appears on the running bill', async () => {
    await page.getByRole('link', { name: 'Open the bill' }).click();
    await expect(stat(page, 'Total so far')).toContainText('€0.00');
    await reportDay(3, 20_000_000);
    await device.end();
    await expect(row(page, `(${invoice.number})`)).toContainText('€2.00');
    await expect(stat(page, 'Total so far')).toContainText('€2.40');
  });

  await test.step("last month's line opens down to the days that were invoiced", async () => {
    await button(page, 'Earlier month').click();
    await expect(page).toHaveURL(new RegExp(`month=${lastMonth}`));
    await expect(stat(page, 'Total')).toContainText('€12.00');
    for (const name of ['CPU time, standard tier', 'tides', 'tides-1']) {
      await button(page, name).click();
    }
    await expect(row(page, '50,000,000 ticks')).toHaveText([/ 1 \w+ .*€5\.00/, / 2 \w+ .*€5\.00/]);
    await expectFitsPhone(page);
  });

  await test.step('it disputes that line', async () => {
    await page.getByRole('link', { name: 'Open invoice' }).click();
    const dispute = button(page, 'Dispute CPU time, standard tier');
    await dispute.click();
    await page.getByLabel('What is wrong?').fill('<b>Day 2</b> looks doubled.');
    await confirm(page, 'Send dispute');
    await expect(page.getByRole('region', { name: 'Disputes' })).toContainText('<b>Day 2</b>');
    await expect(dispute).toHaveAccessibleDescription('Its dispute awaits an answer.');
    await expect(button(page, 'Record payment')).toHaveCount(0);
    await expectFitsPhone(page);

    await page.goto('/invoices');
    await expect(row(page, invoice.number)).toContainText('Disputed');
    await expectFitsPhone(page);
  });

  await test.step('it tries another tier', async () => {
    await button(page, 'Menu').click();
    await page.getByRole('link', { name: 'What if' }).click();
    await page.getByLabel('Tier', { exact: true }).selectOption('spot');
    await expect(stat(page, 'What if')).toContainText('€4.80');
    await expect(stat(page, 'Difference')).toContainText('€7.20 less');
    await expectFitsPhone(page);
  });

  await test.step('it changes its details, but not its tax', async () => {
    await page.goto('/tenants/tides/billing-details');
    await button(page, 'Edit details').click();
    await page.getByLabel('Country').selectOption('Belgium');
    await confirm(page, 'Save');
    await expect(page.getByRole('region', { name: 'Invoiced to' })).toContainText('Belgium');
    await expect(button(page, 'Edit terms')).toHaveCount(0);
    await expectFitsPhone(page);
  });
});
