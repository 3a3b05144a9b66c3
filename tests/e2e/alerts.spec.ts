import { expect } from '@playwright/test';
import { startReceiver } from '../alerts/receiver.ts';
import { button, confirm, expectAccessible, report, row, test } from './fixtures.ts';

test.use({ installation: 'alerts' });

test('an operator acknowledges and silences an alert from the home page', async ({
  page,
  sublet,
}) => {
  await sublet.addTenant('noise-map');
  const device = await sublet.addDevice('roof-1', ['noise-map']);
  await device.report(report({ stray: 10 }, { banned: [{ task: 'noise-map', cause: 'crash' }] }));
  await device.end();

  const { link } = await sublet.api.post('/users', { email: 'ops@example.test', role: 'operator' });
  const data = { token: new URL(link).hash.slice(1), password: 'a password for tests' };
  await expect(await page.request.post('/api/v1/invitations/accept', { data })).toBeOK();
  await page.goto('/');

  const alert = page.getByRole('group', { name: 'noise-map is crashing on 1 device' });
  await button(alert, 'Acknowledge').click({ timeout: 60_000 });
  await expect(alert).toContainText('Acknowledged by ops@example.test');
  await button(alert, 'Silence').click();
  await confirm(page, 'Silence');
  await expect(alert).toContainText('Silenced until');
  await expect(page.getByRole('region', { name: 'Held reports' })).toContainText('1 held report');
  await expect(page.getByRole('region', { name: 'Pending changes' })).toContainText('roof-1');
  await expectAccessible(page);

  await page.getByRole('link', { name: 'All alerts' }).click();
  await button(page, 'Edit recipients').click();
  await page.getByLabel('Email addresses').fill('ops@example.test\npager@example.test');
  await confirm(page, 'Save');
  await expect(page.getByText('ops@example.test, pager@example.test')).toBeVisible();
});

test('a webhook shows its secret once, and its log says why it was not sent', async ({
  owner: page,
}) => {
  const receiver = await startReceiver();
  try {
    await page.goto('/settings/webhooks');
    await button(page, 'New webhook').click();
    await page.getByLabel('URL').fill(receiver.url);
    await page.getByLabel('Invoice paid').check();
    await button(page, 'Add webhook').click();
    await expect(page.getByRole('dialog')).toContainText('is not a public address');

    await page.getByLabel('URL').fill(`http://localhost:${receiver.port}/hook`);
    await button(page, 'Add webhook').click();
    await expect(page.getByRole('group', { name: 'Secret' })).toContainText('whsec_');
    await confirm(page, 'Done');
    await button(page, 'Send test').click();
    await expect(row(page, 'Retrying')).toContainText('is not a public address');
    await expectAccessible(page);
    expect(receiver.connections).toBe(0);
  } finally {
    await receiver.stop();
  }
});
