import { type Browser, expect } from '@playwright/test';
import { report, test } from './fixtures.ts';

const MOST_SCRIPT_BYTES = 300_000;

/** The scripts that a browser with an empty cache fetches until the page has all its content. */
async function loadHome(browser: Browser, url: string, user?: { email: string; password: string }) {
  const context = await browser.newContext({ baseURL: url });
  if (user) {
    const signedIn = context.request.post('/api/v1/session', {
      data: { email: user.email, password: user.password },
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
    const user = await sublet.addUser(email, role, tenant);
    sizes[role] = await loadHome(browser, sublet.url, user);
  }

  console.log('Bytes of script:', sizes);
  for (const [page, bytes] of Object.entries(sizes)) {
    expect.soft(bytes, page).toBeGreaterThan(0);
    expect.soft(bytes, page).toBeLessThan(MOST_SCRIPT_BYTES);
  }
});
