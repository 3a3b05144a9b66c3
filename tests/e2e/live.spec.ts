import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect } from '@playwright/test';
import { button, download, expectAccessible, report, row, signIn, stat, test } from './fixtures.ts';

/** A way to the server that can be cut, as a network can. */
async function startLink(serverUrl: string) {
  const url = new URL(serverUrl);
  const serverPort = Number(url.port);
  const sockets = new Set();
  let isCut = false;

  const listener = createServer((near) => {
    if (isCut) return near.destroy();
    const far = connect(serverPort, '127.0.0.1');
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.pipe(to);
      from.on('error', () => to.destroy());
    }
  });
  await once(listener.listen(0, '127.0.0.1').unref(), 'listening');
  url.port = String(listener.address().port);

  return {
    origin: url.origin,
    cut() {
      isCut = true;
      for (const socket of sockets) socket.destroy();
    },
    mend: () => (isCut = false),
  };
}

test("a report's ticks, ban and wake cycles appear without a reload", async ({
  owner: page,
  sublet,
}) => {
  await sublet.addTenant('noise-map');
  const device = await sublet.addDevice('lamp-1', ['noise-map']);
  await page.goto('/devices/lamp-1');
  const task = row(page.getByRole('table', { name: 'Tasks' }), 'noise-map');
  await expect(task).toContainText('Not yet reported');
  await expect(page.getByRole('banner')).toContainText('Live');

  await device.report(report({ 'noise-map': 91_234 }, { wakeCycles: 60, sleepMs: 3_000_000 }));
  await expect(task).toContainText('91,234');
  await expect(stat(page, 'Leased CPU')).toContainText('1 min 31 s');
  await expect(stat(page, 'Wake cycles')).toContainText('60');
  await expect(stat(page, 'Asleep')).toContainText('50 min');

  const banned = [{ task: 'noise-map', cause: 'crash', remainingMs: 240_000 }];
  const later = {
    seq: 2,
    elapsedMs: 3_660_000,
    wakeCycles: 61,
    sleepMs: 3_000_000,
    banned,
    sleeping: true,
    nextReportMs: 600_000,
  };
  await device.report(report({ 'noise-map': 92_000 }, later));
  await expect(task).toContainText('Banned: crash');
  await expect(stat(page, 'Wake cycles')).toContainText('61');
  await expect(page.getByText('Sleeping', { exact: true })).toBeVisible();
  await expect(page.getByRole('table', { name: 'Timeline' })).toContainText('Task banned');

  await device.publish('report', '<b>not json');
  await expect(page.getByRole('region', { name: 'Refused messages' })).toContainText('<b>not json');
  await device.end();
});

test('a page says when it is stale, and catches up afterwards', async ({ page, sublet }) => {
  await sublet.addTenant('tide-gauge');
  const device = await sublet.addDevice('buoy-1', ['tide-gauge']);
  const link = await startLink(sublet.url);
  await page.goto(`${link.origin}/tasks/tide-gauge`);
  await signIn(page, sublet.owner);
  await expect(stat(page, 'CPU used')).toContainText('0 ticks');
  await expect(page.getByRole('banner')).toContainText('Live');

  link.cut();
  await expect(page.getByText('This page is stale.')).toBeVisible();
  await device.report(report({ 'tide-gauge': 4321 }));
  await expect(stat(page, 'CPU used')).toContainText('0 ticks');
  await expectAccessible(page);

  link.mend();
  await expect(stat(page, 'CPU used')).toContainText('4,321 ticks');
  await expect(page.getByText('This page is stale.')).toBeHidden();
  await device.end();
});

test('usage keeps its view in the URL, and a name like <b>x</b> stays text', async ({
  owner: page,
  sublet,
}) => {
  await sublet.addTenant('markup', '<b>x</b>');
  const device = await sublet.addDevice('007', ['markup']);
  await device.report(report({ markup: 123_456 }));
  await device.end();

  await page.goto('/usage?device=007');
  await expect(row(page.getByRole('table', { name: 'Usage by tenant' }), '<b>x</b>')).toContainText(
    '123,456',
  );
  await expect(button(page, '<b>x</b>')).toHaveAttribute('aria-pressed', 'true');
  await page.getByRole('img', { name: /Bar chart/ }).hover();
  await expect(
    page.getByRole('region', { name: 'CPU by tenant' }).getByText('<b>x</b>'),
  ).toHaveCount(2);
  expect((await download(button(page, 'Export CSV'))).text).toContain('<b>x</b>');

  await page.getByLabel('Range').selectOption('Last 12 months');
  await expect(page.getByText('By month, Europe/Brussels time')).toBeVisible();
  await page.getByLabel('Range').selectOption('Last 24 hours');
  await page.getByLabel('Time zone').selectOption('Asia/Tokyo');
  await page.getByRole('radiogroup', { name: 'Group by' }).getByText('Tier').click();
  await button(page, 'Table').click();
  await expect(button(page, 'Chart')).toBeVisible();
  await page.reload();

  await expect(page.getByLabel('Device id')).toHaveValue('007');
  await expect(page.getByText('By hour, Asia/Tokyo time')).toBeVisible();
  const hours = page.getByRole('table', { name: 'CPU by tier' }).locator('data');
  const ticks = await hours.evaluateAll((cells) => cells.map((cell) => Number(cell.value)));
  expect(ticks).toHaveLength(24);
  expect(ticks.reduce((total, hour) => total + hour)).toBe(123_456);
});
