import { execFile } from 'node:child_process';
import { mkdir, writeFile } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from '@playwright/test';
import { findPrograms } from '@sublet/infra/programs/programs';
import { button, confirm, download, expectAccessible, signIn, stat, test } from './fixtures.ts';

test.use({ installation: 'empty' });

test('an empty installation leads its owner to a first report', async ({ page, sublet }, info) => {
  await page.goto('/');
  await signIn(page, sublet.owner);
  await expect(button(page, 'New task')).toHaveAccessibleDescription('Add a tenant first.');
  await expectAccessible(page);

  await button(page, 'New tenant').click();
  await page.getByLabel('Name').fill('Clean Air');
  await confirm(page, 'Add tenant');

  await button(page, 'New task').click();
  const id = page.getByRole('textbox', { name: 'Id' });
  await id.fill('air quality');
  await button(page, 'Add task').click();
  await expect(id).toHaveAccessibleDescription(/Must be 1 to 64 letters/);
  await expect(id).toHaveValue('air quality');
  await expect(id).toBeFocused();
  await expectAccessible(page);
  await id.fill('air-quality');
  await confirm(page, 'Add task');

  await button(page, 'Enrol device').click();
  await id.fill('00:11:22:AA:BB:CC');
  await confirm(page, 'Enrol');

  await button(page, 'Place task').click();
  await expect(page.getByRole('dialog')).toHaveAccessibleName('Place air-quality on 001122aabbcc');
  await confirm(page, 'Place task');

  const cwd = info.outputPath('downloads');
  await mkdir(cwd);
  for (const part of ['Private key', 'Certificate', 'CA certificate']) {
    const { name, text } = await download(button(page, part));
    await writeFile(join(cwd, name), text);
  }
  const command = await page.getByRole('group', { name: 'command' }).innerText();
  await expectAccessible(page);

  const programs = await findPrograms();
  const PATH = dirname(programs('mosquitto_pub')) + delimiter + process.env.PATH;
  await promisify(execFile)('sh', ['-c', command], { cwd, env: { PATH } });

  await expect(stat(page, 'Leased CPU')).toContainText('250 ms');
  await expect(page.getByText('Nothing needs you now')).toBeVisible();
});
