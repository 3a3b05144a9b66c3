import { randomBytes } from 'node:crypto';
import { expect } from '@playwright/test';
import { signInAsTenant } from './billing.ts';
import { button, expectAccessible, test } from './fixtures.ts';

function entry(topic, payload, ageMs = 0) {
  const base64 = Buffer.from(payload).toString('base64');
  return { task: 'cold', kind: topic ? 'message' : 'log', topic, ageMs, payload: base64 };
}

test('a tenant follows, pauses and charts its messages', async ({ page, sublet }, testInfo) => {
  await sublet.addTenant('cold', 'Cold Chain');
  const device = await sublet.addDevice('freezer-1', ['cold']);
  const send = (...entries) =>
    device.publish('data', { id: randomBytes(8).toString('hex'), entries });
  const readings = Array.from({ length: 60 }, (_, n) =>
    entry('celsius', (Math.sin(n / 6) - 18).toFixed(3), (60 - n) * 20_000),
  );
  await send(...readings, entry('raw', [0xff, 1]), entry(undefined, '<b>door</b>\0 open'));

  await signInAsTenant(page, sublet, 'cold');
  await page.goto('/tasks/cold');
  const messages = page.getByRole('table', { name: 'Messages', exact: true });
  await expect(messages).toContainText('<b>door</b>\\u{0} open');
  await expect(messages).toContainText('hex ff 01');
  await expect(
    page.getByRole('img', { name: 'Line chart: celsius, from -18.999 to -17' }),
  ).toBeVisible();
  await page.screenshot({ path: testInfo.outputPath('messages.png'), fullPage: true });

  await button(page, 'Pause').click();
  await expect(page).toHaveURL(/before=63/);
  await send(entry('raw', 'x'.repeat(300)));
  const listed = async () => (await page.request.get('/api/v1/tasks/cold/messages')).text();
  await expect.poll(listed).toContain('xxx');
  await page.getByLabel('Topic', { exact: true }).selectOption('raw');
  await expect(messages.getByRole('row')).toHaveCount(2);
  await button(page, 'Resume').click();
  await expect(messages).toContainText('xxx');
  await send(entry('raw', '7'));
  await expect(messages.getByRole('row')).toHaveCount(4);

  await page.setViewportSize({ width: 375, height: 720 });
  await page.getByLabel('Topic', { exact: true }).selectOption('');
  await expect(page.getByRole('region', { name: 'Values' })).toContainText('Latest:');
  await expectAccessible(page);
  expect(await page.locator('html').evaluate(({ scrollWidth }) => scrollWidth)).toBe(375);
  await page.screenshot({ path: testInfo.outputPath('phone.png'), fullPage: true });
  await device.end();
});
