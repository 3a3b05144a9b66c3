import { expect } from '@playwright/test';
import { deviceTopic } from '@sublet/schemas/mqtt/topics';
import { floodUntilCutOff } from '../support/flooder.ts';
import { button, confirm, expectAccessible, row, test } from './fixtures.ts';

test("a flooder's page says so, and its suspension is lifted", async ({ owner: page, sublet }) => {
  const device = await sublet.addDevice('stuck-in-a-loop');
  await page.goto('/devices/stuck-in-a-loop');
  await floodUntilCutOff(device.client, deviceTopic('stuck-in-a-loop', 'fetch'), () => ({}));

  const notice = page.getByRole('alert').filter({ hasText: 'Suspended for flooding.' });
  await expect(notice).toContainText('on its fetch topic, and is refused until');
  await expect(row(page, 'Suspended for flooding')).toContainText('Refused for 1 min.');
  await expectAccessible(page);

  await button(notice, 'Lift').click();
  await confirm(page, 'Lift suspension');
  await expect(notice).toBeHidden();
  await expect(row(page, 'Suspension ended')).toBeVisible();
});
