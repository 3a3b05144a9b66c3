import { startIdentityProvider } from '../support/identity-provider.ts';
import { expect } from '@playwright/test';
import { button, expectAccessible, row, signIn, test as base } from './fixtures.ts';
import { startSublet } from './sublet.ts';

const test = base.extend({
  sublet: [
    async ({ installation }, use) => {
      const provider = await startIdentityProvider();
      const settings = { SUBLET_OIDC_NAME: 'Test ID', SUBLET_OIDC_PASSWORDS: 'nobody' };
      const sublet = await base.step(`Start the ${installation} installation`, () =>
        startSublet({ ...provider.settings, ...settings }),
      );
      provider.register(sublet.url);
      await use({ ...sublet, provider });
      await sublet.stop();
      await provider.stop();
    },
    { scope: 'worker', timeout: 600_000 },
  ],
});

test('with passwords off, the owner invites a colleague, who signs on', async ({
  page,
  sublet,
}, info) => {
  const email = 'colleague@example.test';
  sublet.provider.accounts.set('colleague', { email, email_verified: true });
  const screenshot = (name) => page.screenshot({ path: info.outputPath(`${name}.png`) });

  async function signOn() {
    await page.getByRole('link', { name: 'Continue with Test ID' }).click();
    await page.getByLabel('Account', { exact: true }).fill('colleague');
    await button(page, 'Continue').click();
  }

  await page.goto('/');
  await signOn();
  await expect(page.getByRole('alert')).toContainText('No user of Sublet has your email address');
  await button(page, 'Use a recovery password').click();
  await expectAccessible(page);
  await screenshot('refused');
  await signIn(page, sublet.owner);
  await expect(page.getByRole('navigation').first()).toBeVisible();

  await page.context().clearCookies();
  const { link } = await sublet.api.post('/users', { email, role: 'manufacturer' });
  await page.goto(link);
  await expect(page.getByText(`To finish, sign in as ${email}.`)).toBeVisible();
  await expect(page.getByLabel('Password')).toHaveCount(0);
  await screenshot('invitation');

  await page.goto('/settings/users');
  await signOn();
  await expect(row(page, email)).toContainText('Single sign-on');
  await expect(row(page, sublet.owner.email)).toContainText('Password');
  await expectAccessible(page);
  await screenshot('users');
});
