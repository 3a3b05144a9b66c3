import { expect } from '@playwright/test';
import { databaseUrl, queryOnce } from '@sublet/infra/stack/database';
import { runningIn } from '@sublet/infra/stack/process-records';
import { loadState } from '@sublet/infra/stack/state';
import { freeze } from '../support/freeze.ts';
import { button, confirm, expectAccessible, report, stat, test } from './fixtures.ts';

test.use({ installation: 'outage', expectsOutage: true });

test('every page tells of a frozen database, and nobody is signed out', async ({
  owner,
  sublet,
  browser,
}, testInfo) => {
  await sublet.addTenant('tide-gauge');
  const device = await sublet.addDevice('buoy-1', ['tide-gauge']);
  await owner.goto('/tasks/tide-gauge');
  await expect(stat(owner, 'CPU used')).toContainText('0 ticks');
  const visitor = await browser.newPage({ viewport: { width: 375, height: 700 } });
  await visitor.goto(sublet.url);
  await expect(button(visitor, 'Sign in')).toBeVisible();

  const banner = (page) => page.getByRole('alert').filter({ hasText: 'Devices keep counting' });
  const reopened = await owner.context().newPage();
  const thaw = freeze(runningIn(sublet.dataDir).find(({ name }) => name === 'database').pid);
  try {
    await device.publish('report', report({ 'tide-gauge': 4321 }));
    await reopened.goto('/devices');
    for (const page of [owner, visitor, reopened]) {
      await expect(banner(page)).toContainText('The database does not answer.');
    }
    await expect(stat(owner, 'CPU used')).toContainText('0 ticks');
    await owner.screenshot({ path: testInfo.outputPath('page.png') });
    await visitor.screenshot({ path: testInfo.outputPath('sign-in.png') });
    await expectAccessible(visitor);
  } finally {
    thaw();
  }

  await expect(stat(owner, 'CPU used')).toContainText('4,321 ticks');
  await expect(reopened.getByRole('link', { name: 'buoy-1' })).toBeVisible();
  for (const page of [owner, visitor, reopened]) await expect(banner(page)).toBeHidden();
  await visitor.close();
  await device.end();
});

test('the System page shows the process, and changes retention', async ({ owner }, testInfo) => {
  await owner.goto('/settings/system');
  await expect(owner.getByRole('row', { name: /http, ingest, jobs/ })).toBeVisible();
  await expect(stat(owner, 'Ingest lag')).not.toContainText('Not running');
  await owner.screenshot({ path: testInfo.outputPath('system.png') });

  await button(owner, 'Change').click();
  const dialog = owner.getByRole('dialog');
  await dialog.getByLabel('Audit log').fill('10');
  await button(dialog, 'Save').click();
  await expect(dialog).toContainText('Must be a whole number from 90 to 36600');
  await dialog.getByLabel('Audit log').fill('365');
  await expect(dialog).toContainText('deleted for good, starting in an hour: audit log.');
  await owner.screenshot({ path: testInfo.outputPath('retention.png') });
  await confirm(owner, 'Save');
  await expect(owner.getByRole('region', { name: 'Retention' })).toContainText('365 days');
});

test('a range that reaches before what is kept says so', async ({ owner, sublet }, testInfo) => {
  const { ports, databasePassword } = await loadState(sublet.dataDir);
  await queryOnce(
    databaseUrl(ports.database, databasePassword),
    "UPDATE retention SET device_usage_kept_from = now() - interval '3 days'",
  );
  await owner.goto('/usage?groupBy=device&view=table');
  await expect(owner.getByText(/^Figures by device before .* are no longer kept/)).toBeVisible();
  await owner.screenshot({ path: testInfo.outputPath('kept-from.png') });
});
