import { type Browser, expect } from '@playwright/test';
import { report, test } from './fixtures.ts';

const MOST_SCRIPT_BYTES = 300_000;
const PASSWORD = 'a long demo password';

/** The scripts that a browser with an empty cache fetches until the page has all its content. */
async function loadHome(browser: Browser, url: string, email?: string) {
  const context = await browser.newContext({ baseURL: url });
  if (email) {
    const signedIn = context.request.post('/api/v1/session', {
      data: { email, password: PASSWORD },
    });
    await expect(await signedIn).toBeOK();
  }
  const page = await context.newPage();
  const responses = [];
  page.on('response', (response) => {
    if (new URL(response.url()).pathname.endsWith('.js')) responses.push(response);
  });
  await page.goto('/');
  await expect(page.getByRole('heading', { level: 1 })).toBeVisible();
  await expect(page.locator('[aria-busy="true"]')).toHaveCount(0);

  let bytes = 0;
  for (const response of responses) {
    bytes += (await response.request().sizes()).responseBodySize;
    expect(response.headers()['cache-control']).toContain('max-age=31536000, immutable');
  }
  await context.close();
  return bytes;
}

test('a first visit loads under 300 KB of script', async ({ browser, sublet }) => {
  await sublet.addTenant('first-load', 'First Load');
  const device = await sublet.addDevice('first-load-1', ['first-load']);
  await device.report(report({ 'first-load': 1000 }));
  await device.end();

  const sizes = { 'sign-in': await loadHome(browser, sublet.url) };
  for (const role of ['manufacturer', 'operator', 'viewer', 'tenant']) {
    const email = `first-load-${role}@example.com`;
    const tenant = role === 'tenant' ? 'first-load' : undefined;
    const { link } = await sublet.api.post('/users', { email, role, tenant });
    const token = new URL(link).hash.slice(1);
    await sublet.api.post('/invitations/accept', { token, password: PASSWORD });
    sizes[role] = await loadHome(browser, sublet.url, email);
  }

  console.log('Bytes of script:', sizes);
  for (const [page, bytes] of Object.entries(sizes)) {
    expect.soft(bytes, page).toBeGreaterThan(0);
    expect.soft(bytes, page).toBeLessThan(MOST_SCRIPT_BYTES);
  }
});
