import { readFile } from 'node:fs/promises';
import { readRelease, signImage } from '@sublet/api/releases/rules/release-file';
import { expect } from '@playwright/test';
import { programSaying } from '../programs/modules.ts';
import { newImage, newKey, newRelease } from '../releases/fixture.ts';
import { button, confirm, expectAccessible, report, row, stat, test } from './fixtures.ts';

test.use({ installation: 'releases' });

test('from no key to a release that a device runs', async ({ owner: page, sublet }) => {
  const key = newKey();
  const file = newRelease(key, { version: '1.4.0', payload: Buffer.alloc(900_000) });
  const { version, digest } = readRelease(file).facts;
  const dialog = page.getByRole('dialog');
  const field = page.getByLabel('Signed image');

  async function upload(buffer) {
    await field.setInputFiles({ name: 'sublet.release', mimeType: '', buffer });
    await button(dialog, 'Upload').click();
  }

  await test.step('the guide leads to a key, and a private key stays in the browser', async () => {
    await page.goto('/releases');
    const guide = page.getByRole('region', { name: 'Your first release' });
    await expect(guide).toContainText('release keygen');
    await expectAccessible(page);
    const sent = [];
    page.on('request', (request) => sent.push(request.postData()));

    await button(page, 'Register a key').click();
    await page.getByLabel('Name').fill('Build server');
    await page.getByLabel('Public key').fill(key.privatePem);
    await button(dialog, 'Register').click();
    await expect(page.getByLabel('Public key')).toHaveAccessibleDescription(/private key/);
    await page.getByLabel('Public key').fill(key.publicPem);
    await confirm(page, 'Register');

    await expect(guide.getByRole('img', { name: 'Done' })).toHaveCount(2);
    expect(sent.join()).toContain('PUBLIC KEY');
    expect(sent.join()).not.toContain('PRIVATE KEY');
  });

  await test.step('a bad file is refused by its field, and a good one shows progress', async () => {
    await sublet.addTenant('weather', 'Weather Desk');
    const { id } = await sublet.api.post('/tasks/weather/programs?label=v7', programSaying('hi'));
    await sublet.api.post(`/programs/${id}/approve`);
    const programs = [{ id, flashBytes: 2048 }];
    await sublet.api.post('/fleets/default/images', {
      target: 'esp32s3',
      version,
      digest,
      programs,
    });

    await button(page, 'Upload a release').click();
    await page.getByLabel('Notes').fill('Faster wake');
    await upload(newImage());
    await expect(field).toHaveAccessibleDescription(/unsigned\. Run sublet release sign/);
    await expectAccessible(page);

    const held = page.waitForRequest('**/api/v1/releases?notes=*');
    const progress = page.getByRole('progressbar', { name: 'Upload progress' });
    await page.route('**/api/v1/releases?notes=*', async (route) => {
      await expect(progress).toBeAttached();
      await route.continue();
    });
    await upload(file);
    await held;
    await expect(page.getByRole('heading', { level: 1 })).toHaveText('1.4.0');
    await expect(page.getByRole('main')).toContainText('Faster wake');
    await expect(row(page, 'v7')).toContainText('2 KiB');
  });

  await test.step('its page counts devices as they report, and gives the file back', async () => {
    const images = {
      'roof-1': { version, digest },
      'roof-2': { version: '0.9', digest: 'e'.repeat(64) },
    };
    for (const [id, image] of Object.entries(images)) {
      const device = await sublet.addDevice(id, []);
      const inventory = { firmware: { chip: 'esp32s3', ...image }, tasks: [] };
      await device.report(report({}, { inventory }));
      await device.end();
    }
    await expect(stat(page, 'Devices')).toContainText('1');
    await expectAccessible(page);

    const [saved] = await Promise.all([
      page.waitForEvent('download'),
      button(page, 'Download').click(),
    ]);
    expect((await readFile(await saved.path())).equals(file)).toBe(true);
    await button(page, 'Withdraw').click();
    await confirm(page, 'Withdraw');
    await expect(button(page, 'Restore')).toBeVisible();
  });

  await test.step('an image that trusts no key is taken with a warning', async () => {
    await page.goto('/releases');
    await button(page, 'Upload a release').click();
    await upload(signImage(newImage({ version: '<b>2.0' }), key.privateKey));
    await expect(dialog).toContainText('could never be updated');
    await button(dialog, 'Close').click();
    await expect(row(page, '<b>2.0')).toContainText('Trusts no key');
  });

  await test.step('versions include an image that is no release, and a key retires', async () => {
    const versions = page.getByRole('table', { name: 'Versions' });
    await expect(row(versions, '1.4.0')).toContainText(/Withdrawn.*50\.0%/);
    await expect(row(versions, '0.9')).toContainText('not a release');
    await expectAccessible(page);

    await button(row(page, 'Build server'), 'Retire').click();
    await confirm(page, 'Retire');
    await expect(row(page, 'Build server')).toContainText('Retired');
  });
});
