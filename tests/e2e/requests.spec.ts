import { expect } from '@playwright/test';
import { signInAsTenant } from './billing.ts';
import { button, confirm, expectAccessible, row, test } from './fixtures.ts';

// A tenant is shown every open fleet, so this needs an installation with no others.
test.use({ installation: 'requests' });

const PHONE = { width: 375, height: 720 };

test('a tenant asks on a phone, and an operator answers', async ({ owner, browser, sublet }) => {
  await sublet.addTenant('pollen', 'Pollen Count');
  await sublet.api.patch('/tasks/pollen', { memoryBytes: 4096 });
  await sublet.api.post('/fleets', { id: 'parks', name: 'Parks' });
  await sublet.api.post('/devices', { id: 'park-1', fleet: 'parks' });
  const phone = await (await browser.newContext({ viewport: PHONE })).newPage();
  await signInAsTenant(phone, sublet, 'pollen');

  await test.step('the operator states a capacity, and opens the fleet', async () => {
    await owner.goto('/fleets/parks');
    await button(owner, 'Edit capacity').click();
    await owner.getByLabel('Memory for tenants').fill('8192');
    await owner.getByLabel('Open to requests').check();
    await confirm(owner, 'Save');
  });

  await test.step('the tenant asks for a place and a tier', async () => {
    await phone.goto('/tasks/pollen');
    await button(phone, 'Request a place').click();
    await expect(phone.getByRole('dialog')).toContainText('Room on 1 device.');
    await phone.getByLabel('Parks').check();
    await phone.getByLabel('Note for the operator').fill('For the hay fever season');
    await expectAccessible(phone);
    await confirm(phone, 'Send request');

    await button(phone, 'Request a tier').click();
    await phone.getByRole('dialog').getByLabel('Tier').selectOption('priority');
    await confirm(phone, 'Send request');
    await expect(row(phone, 'in the Priority tier')).toContainText('Open');
  });

  await test.step('the operator approves one and declines the other', async () => {
    await owner.goto('/requests');
    await button(row(owner, 'on all of Parks'), 'Approve').click();
    await confirm(owner, 'Approve');
    await expect(row(owner, 'Placed on 1 device.')).toContainText('on all of Parks');

    await button(row(owner, 'Priority'), 'Decline').click();
    await owner.getByLabel('Reason').fill('Not before May');
    await confirm(owner, 'Decline');
    await expect(row(phone, 'Not before May')).toContainText('Declined');
    expect(await phone.locator('html').evaluate((page) => page.scrollWidth)).toBe(PHONE.width);
  });

  await test.step('the standing placement says why a later device goes without', async () => {
    await sublet.addTenant('noise');
    await sublet.api.patch('/tasks/noise', { memoryBytes: 8000 });
    await sublet.api.post('/devices', { id: 'park-2' });
    await sublet.api.post('/placements', { task: 'noise', device: 'park-2' });
    await sublet.api.patch('/devices/park-2', { fleet: 'parks' });

    await owner.goto('/tasks/pollen');
    await expect(row(owner, '1 refused')).toContainText('Parks');
    await button(owner, 'See why').click();
    await expect(owner.getByRole('dialog')).toContainText('192 of 8,192 bytes of memory free');
    await button(owner.getByRole('dialog'), 'Close').click();
    await expectAccessible(owner);

    await button(owner, 'End').click();
    await owner.getByLabel('End them too').check();
    await confirm(owner, 'End standing placement');
    await expect(owner.getByText('Not placed on any device')).toBeVisible();
  });
  await phone.context().close();
});
