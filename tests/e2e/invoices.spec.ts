import { expect } from '@playwright/test';
import { addInvoicedTenant } from './billing.ts';
import { button, confirm, download, expectAccessible, row, test } from './fixtures.ts';

test('a dispute is credited, and the rest is paid', async ({ owner: page, sublet }) => {
  const { invoice, device } = await addInvoicedTenant(sublet, 'frost', 'Frost Alerts');
  await device.end();
  const dispute = { line: 'ticks:standard', message: 'One day was a test.' };
  await sublet.api.post(`/invoices/${invoice.id}/disputes`, dispute);

  await page.goto('/invoices?tenant=frost');
  await expect(row(page, invoice.number)).toContainText('€12.00');
  await expectAccessible(page);
  expect((await download(button(page, 'Export CSV'))).text).toContain(invoice.number);
  expect((await download(button(page, 'Export FOCUS'))).text).toContain('BilledCost');

  const inbox = page.getByRole('region', { name: 'Disputes to answer' });
  await inbox.getByRole('link', { name: invoice.number }).click();
  await button(page, 'Answer').click();
  await page.getByLabel('Reply').fill('That day is on us.');
  await page.getByLabel('Issue a credit note').check();
  await page.getByLabel('Credit in EUR').fill('10.01');
  await button(page, 'Reply and issue credit note').click();
  await expect(page.getByRole('dialog')).toContainText('Is more than the 10.00 EUR');
  await page.getByLabel('Credit in EUR').fill('5');
  await confirm(page, 'Reply and issue credit note');
  await expect(page.getByRole('region', { name: 'Credit notes' })).toContainText('−€6.00');
  await expect(row(page, 'Still to pay')).toContainText('€6.00');

  await button(page, 'Record payment').click();
  await expect(page.getByLabel('Amount in EUR')).toHaveValue('6.00');
  await confirm(page, 'Record payment');
  await expect(page.getByText('Paid', { exact: true })).toBeVisible();
  await expect(button(page, 'Void')).toHaveAccessibleDescription(/has payments/);
  await expectAccessible(page);

  const pdf = await download(button(page, 'Download PDF'));
  expect(pdf.name).toBe(`${invoice.number}.pdf`);
  expect(pdf.text).toMatch(/^%PDF-/);

  await button(page, 'Remove the payment of €6.00').click();
  await confirm(page, 'Remove payment');
  await expect(row(page, 'Still to pay')).toContainText('€6.00');
});

test('a void month is invoiced again, with the right tax', async ({ owner: page, sublet }) => {
  const { invoice, device } = await addInvoicedTenant(sublet, 'hail', 'Hail Maps');
  await device.end();

  await page.goto('/tenants/hail');
  await button(page, 'Edit terms').click();
  await page.getByLabel('Tax in percent').fill('0');
  await page.getByLabel('Tax note').fill('Reverse charge');
  await confirm(page, 'Save');

  await page.goto(`/invoices/${invoice.id}`);
  await button(page, 'Void').click();
  await page.getByLabel('Reason').fill('Taxed by mistake.');
  await confirm(page, `Void ${invoice.number}`);
  await expect(button(page, 'Record payment')).toHaveAccessibleDescription('It is void.');

  await button(page, 'Invoice the month again').click();
  await expect(page.getByRole('dialog')).toContainText('€10.00');
  await confirm(page, 'Issue invoice');
  await expect(page.getByRole('heading', { level: 1 })).not.toContainText(invoice.number);
  await expect(page.getByRole('main')).toContainText('Reverse charge');

  await button(page, 'Credit CPU time, standard tier').click();
  await page.getByLabel('Credit in EUR').fill('1');
  await page.getByLabel('Reason').fill('For the trouble.');
  await confirm(page, 'Issue credit note');
  await expect(row(page, 'Still to pay')).toContainText('€9.00');

  await page.goto(`/invoices/${invoice.id}`);
  await expect(page.getByRole('main')).toContainText('and replaced by INV-');
  await expectAccessible(page);
});
