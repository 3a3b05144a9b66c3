import { expect } from '@playwright/test';
import { button, confirm, report, row, test } from './fixtures.ts';

test('holds are reviewed singly, by selection and by cause', async ({ owner: page, sublet }) => {
  await sublet.addTenant('stray');
  for (const [index, ticks] of [1000, 20_000, 300_000].entries()) {
    const device = await sublet.addDevice(`gate-${index}`);
    await device.report(report({ stray: ticks }));
    await device.end();
  }
  const falling = await sublet.addDevice('gate-fell', ['stray']);
  await falling.report(report({ stray: 500 }));
  await falling.report(report({ stray: 0 }, { seq: 2, elapsedMs: 3_601_000 }));
  await falling.end();

  await page.goto('/holds?task=stray');
  const unplaced = page.getByRole('region', { name: 'Task not placed there' });
  await expect(unplaced).toContainText('3 held reports on 3 devices');

  await button(row(unplaced, 'gate-0'), 'Accept').click();
  await expect(page.getByRole('dialog')).toContainText('1,000 ticks');
  await confirm(page, 'Accept');

  await row(unplaced, 'gate-1').getByRole('checkbox').check();
  await button(page.getByRole('group', { name: 'Selected rows' }), 'Discard').click();
  await confirm(page, 'Discard');
  await expect(unplaced).toContainText('1 held report on 1 device');

  await button(unplaced, 'Accept all').click();
  await confirm(page, 'Accept');

  const fallen = page.getByRole('region', { name: 'Counter went down' });
  await expect(fallen.getByRole('button')).toHaveText(['Dismiss all', 'Dismiss']);
  await button(fallen, 'Dismiss').click();
  await confirm(page, 'Dismiss');
  await expect(page.getByText('No held reports match')).toBeVisible();

  await page.goto('/tasks/stray');
  await expect(page.getByText('301,500 ticks')).toBeVisible();
});
