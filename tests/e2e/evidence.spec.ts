import { spawnSync } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { expect, type Page } from '@playwright/test';
import { DAY_MS } from '@sublet/schemas/durations';
import { startOfMonth } from '@sublet/schemas/months';
import { COMMAND } from '../support/command-path.ts';
import { connectDevice } from '../support/device.ts';
import { withReceipts } from '../support/receipts.ts';
import { lastMonth, signInAsTenant } from './billing.ts';
import { button, download, expectAccessible, test } from './fixtures.ts';

const since = startOfMonth(lastMonth);

/** A device that has run the tasks since last month began, each for 10 million ticks a day. */
async function addDevice(sublet, id: string, tasks: string[]) {
  const enrolment = await sublet.api.post('/devices', { id });
  for (const task of tasks) await sublet.api.post('/placements', { task, device: id, since });
  const connection = await connectDevice(sublet.mqttUrl, enrolment);

  const after = (days: number) => ({
    epoch: 'e1',
    seq: days,
    elapsedMs: days * DAY_MS,
    time: since.getTime() + days * DAY_MS,
    tasks: tasks.map((task) => ({ task, tier: 'standard', ticks: days * 10_000_000 })),
  });
  return {
    ...connection,
    after,
    sign: (report) => connection.report(withReceipts(enrolment, report)),
  };
}

async function verify(name: string, text: string, ...options: string[]) {
  const file = test.info().outputPath(name);
  await writeFile(file, text);
  const args = [COMMAND, 'verify', file, ...options];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' });
  return { status, output: stdout + stderr };
}

const panelOf = (page: Page) => page.getByRole('region', { name: 'Evidence' });

test('a tenant checks its invoice, and an edited copy fails', async ({ page, sublet }) => {
  await sublet.addTenant('lichen', 'Lichen Survey');
  await sublet.addTenant('neighbour', 'The Neighbour');
  const north = await addDevice(sublet, 'cairn-north', ['lichen', 'neighbour']);
  const south = await addDevice(sublet, 'cairn-south', ['lichen', 'neighbour']);
  await north.sign(north.after(3));
  await south.sign(south.after(1));
  await south.report(south.after(3));
  const invoice = await sublet.api.post('/invoices', { tenant: 'lichen', month: lastMonth });

  await page.setViewportSize({ width: 375, height: 720 });
  await signInAsTenant(page, sublet, 'lichen');
  await page.goto(`/invoices/${invoice.id}`);
  const panel = panelOf(page);
  const share = '66.66% of the billed ticks are proven';
  const reason = "Counted after the device's last receipt: 20,000,000 ticks";
  await expect(panel).toContainText(share);
  await expect(panel).toContainText(`${reason}On cairn-south`);
  await expect(panel).toContainText(`sublet verify ${invoice.number}.evidence.json`);
  expect(await page.locator('html').evaluate((html) => html.scrollWidth)).toBe(375);
  await expectAccessible(page);

  const { name, text } = await download(button(panel, 'Download evidence'));
  expect(name).toBe(`${invoice.number}.evidence.json`);
  expect(text).not.toMatch(/neighbour/i);
  const fingerprint = await panel.getByRole('group', { name: 'the fingerprint' }).innerText();
  const honest = await verify(name, text, '--authority', fingerprint);
  expect(honest.output).toContain(share);
  expect(honest.output).toContain(reason);
  expect(honest.status).toBe(0);

  const copy = JSON.parse(text);
  copy.receipts.find(({ device }) => device === 'cairn-south').tiers[0].ticks = 30_000_000;
  const edited = await verify('edited.json', JSON.stringify(copy));
  expect(edited.output).toMatch(/FAIL +Each receipt.*\n.*cairn-south/);
  expect(edited.status).toBe(1);

  await south.sign(south.after(3));
  await expect(panel).toContainText('100.00% of the billed ticks are proven');
  await expect(panel).not.toContainText('cairn-south');
  await Promise.all([north.end(), south.end()]);
});

test('an invented epoch is unproven, and usage over a receipt fails', async ({
  owner: page,
  sublet,
}) => {
  await sublet.addTenant('swell', 'Swell Watch');
  const raft = await addDevice(sublet, 'raft', ['swell']);
  await raft.sign(raft.after(3));
  const invented = { ...raft.after(1), epoch: 'invented', time: raft.after(5).time };
  await raft.report(invented);
  const invoice = await sublet.api.post('/invoices', { tenant: 'swell', month: lastMonth });

  await page.goto(`/invoices/${invoice.id}`);
  const panel = panelOf(page);
  const expected = [
    '75.00% of the billed ticks are proven',
    'The device has sent no receipt for the epoch: 10,000,000 ticks',
  ];
  for (const words of expected) await expect(panel).toContainText(words);
  const { name, text } = await download(button(panel, 'Download evidence'));
  const { status, output } = await verify(name, text);
  for (const words of expected) expect(output).toContain(words);
  expect(status).toBe(0);

  const tasks = [{ task: 'swell', tier: 'standard', ticks: 1000 }];
  await raft.sign({ ...invented, tasks });
  await expect(panel.getByRole('alert')).toContainText(/fails its checks.*raft/);
  await expectAccessible(page);
  await raft.end();
});
