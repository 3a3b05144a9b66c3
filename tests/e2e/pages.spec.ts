import { expect } from '@playwright/test';
import { expectAccessible, report, test } from './fixtures.ts';

/** Each page, and something that is on it only once its data is. */
const pages = {
  '/': 'held report',
  '/usage': 'Weather Desk',
  '/devices?search=roof-1': '1 banned',
  '/devices/roof-1': 'Refused messages',
  '/fleets': 'Default fleet',
  '/fleets/default': 'Power profile',
  '/releases': 'Signing keys',
  '/rollouts': 'No rollouts yet',
  '/tiers': 'Default plan',
  '/bans': 'roof-1',
  '/alerts': 'Nobody yet',
  '/settings/webhooks': 'No webhooks',
  '/holds': 'Unknown task',
  '/tenants': 'Weather Desk',
  '/tenants/weather': 'roof-1',
  '/tenants/weather/bill': 'CPU time, standard tier',
  '/tasks': 'Banned on 1',
  '/tasks/weather': 'roof-1',
  '/programs': 'No program is waiting',
  '/grants': 'No grant is waiting',
  '/requests': 'No request is waiting',
  '/plans': 'Default plan',
  '/plans/editor/new': 'Total before tax',
  '/settings/company': 'Payment instructions',
  '/settings': 'Change password',
  '/settings/system': 'Last applied',
  '/settings/users': 'Active',
  '/settings/tokens': 'access.json',
  '/settings/audit?subject=roof-1': 'device.enrol',
  '/no/such/page': 'There is nothing at this address',
};

test.beforeAll(async ({ sublet }) => {
  await sublet.addTenant('weather', 'Weather Desk');
  const device = await sublet.addDevice('roof-1', ['weather']);
  const troubles = {
    time: 1000,
    wakeCycles: 4,
    sleepMs: 9000,
    banned: [{ task: 'weather', cause: 'crash' }],
  };
  await device.publish('report', 'garbled');
  await device.report(report({ weather: 60_000, unheard: 10 }, troubles));
  await device.end();
});

test('every page passes axe, light and dark', async ({ owner: page }) => {
  for (const [path, content] of Object.entries(pages)) {
    await test.step(path, async () => {
      await page.goto(path);
      await expect(page.getByRole('main')).toContainText(content);
      await expectAccessible(page);
    });
  }
});

test('anyone can search the API reference', async ({ page, sublet }) => {
  await page.goto('/reference');
  const { paths } = await sublet.api.get('/openapi.json');
  await expect(page.locator('details')).toHaveCount(
    Object.values(paths).flatMap(Object.keys).length,
  );

  await page.getByRole('searchbox').fill('post holds review');
  const operation = page.locator('details');
  await expect(operation).toHaveCount(1);
  await operation.locator('summary').press('Enter');
  await expect(operation).toContainText(`curl -X POST '${sublet.url}/api/v1/holds/review'`);
  await expect(operation).toContainText('One of: accept, discard.');
  await expect(operation).toContainText('Operator');
  await expectAccessible(page);
});
