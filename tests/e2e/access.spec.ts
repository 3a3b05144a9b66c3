import { expect } from '@playwright/test';
import { createClient } from '../support/client.ts';
import { button, confirm, expectAccessible, report, row, signIn, test } from './fixtures.ts';

const PASSWORD = 'a long demo password';

test('an invited tenant sees only its own, on a phone', async ({ owner: page, sublet }) => {
  await sublet.addTenant('pollen', 'Pollen Watch');
  await sublet.addTenant('rival', 'Rival Sensing');
  const device = await sublet.addDevice('mast-1', ['pollen', 'rival']);
  await device.report(report({ pollen: 70_000, rival: 5000 }));
  await device.end();

  await page.goto('/settings/users');
  await button(page, 'Invite user').click();
  await page.getByLabel('Email').fill('pollen@example.com');
  await page.getByRole('radio', { name: 'Tenant' }).check();
  await page.getByRole('combobox', { name: 'Tenant' }).selectOption('Pollen Watch');
  await button(page, 'Create invitation').click();
  const link = await page.getByRole('group', { name: 'invitation link' }).innerText();
  await confirm(page, 'Done');
  await expect(row(page, 'pollen@example.com')).toContainText('Invited');

  await page.setViewportSize({ width: 375, height: 720 });
  await page.goto(link);
  await page.getByLabel('New password').fill(PASSWORD);
  await page.getByLabel('Repeat the password').fill(PASSWORD);
  await expectAccessible(page);
  await button(page, 'Accept invitation').click();
  await expect(page.getByRole('heading', { name: 'Pollen Watch' })).toBeVisible();

  await button(page, 'Menu').click();
  await expect(page.getByRole('navigation').getByRole('link')).toHaveText([
    'Overview',
    'Usage',
    'Tasks',
    'Tiers',
    'Requests',
    'Bans',
    'Bill',
    'Invoices',
    'What if',
    'Plans',
    'Account',
    'Billing details',
    'API tokens',
    'API reference',
  ]);

  for (const path of ['/', '/usage', '/tasks', '/tasks/pollen']) {
    // Not the default of this month, whose first hour would split the report.
    await page.goto(`${path}?range=7d`);
    await expect(page.getByRole('main')).toContainText('1 min 10 s');
    await expectAccessible(page);
    await expect(page.locator('body')).not.toContainText(/rival/i);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(
      375,
    );
  }

  await page.goto('/tasks/rival');
  await expect(page.getByRole('heading', { name: 'Not found' })).toBeVisible();
  await page.goto('/devices');
  await expect(page.getByRole('heading', { name: 'Not allowed' })).toBeVisible();
  await expectAccessible(page);
});

test('a token is shown once, works, and stops when revoked', async ({ owner: page, sublet }) => {
  await page.goto('/settings/tokens');
  await button(page, 'New token').click();
  await page.getByLabel('Name').fill('Nightly export');
  await page.getByRole('radio', { name: 'Viewer' }).check();
  await button(page, 'Create token').click();
  const token = await page.getByRole('group', { name: 'token', exact: true }).innerText();
  await confirm(page, 'Done');
  await expect(page.locator('body')).not.toContainText(token);

  const script = createClient(() => sublet.url, token);
  expect(await script.get('/session')).toMatchObject({ role: 'viewer' });
  await button(row(page, 'Nightly export'), 'Revoke').click();
  await confirm(page, 'Revoke token');
  expect(await script.send('GET', '/session')).toMatchObject({ status: 401 });

  await page.getByRole('link', { name: 'Audit log' }).click();
  await expect(row(page, 'token.revoke')).toContainText(sublet.owner.email);
});

test('a link survives signing in, a viewer gets no actions, and removal signs out', async ({
  page,
  sublet,
}) => {
  const viewer = await sublet.addUser('viewer@example.com', 'viewer');
  await page.goto('/fleets');
  await signIn(page, { ...viewer, password: 'not the password' });
  await expect(page.getByRole('alert')).toBeVisible();
  await expect(page.getByLabel('Email')).toHaveValue(viewer.email);
  await expectAccessible(page);

  await signIn(page, viewer);
  await expect(row(page, 'Default fleet')).toBeVisible();
  await expect(page.getByRole('main').getByRole('button')).toHaveCount(0);

  await sublet.api.delete(`/users/${viewer.id}`);
  await expect(page.getByRole('heading', { name: 'Sign in' })).toBeVisible();
});

test('an operator sees attention first, changes password and signs out', async ({
  page,
  sublet,
}) => {
  const operator = await sublet.addUser('operator@example.com', 'operator');
  await page.goto('/sign-in');
  await signIn(page, operator);
  await expect(page.getByRole('heading', { level: 2 }).first()).toHaveText('Needs attention');

  const password = 'another long password';
  await page.getByRole('link', { name: 'Account' }).click();
  await page.getByLabel('Current password').fill(operator.password);
  await page.getByLabel('New password').fill(password);
  await page.getByLabel('Repeat the password').fill(password);
  await button(page, 'Change password').click();
  await expect(page.getByText('Your password is changed.')).toBeVisible();

  await page.getByRole('button', { name: operator.email }).click();
  await page.getByRole('menuitem', { name: 'Sign out' }).click();
  await signIn(page, { ...operator, password });
  await expect(page.getByRole('heading', { name: 'Overview' })).toBeVisible();
});
