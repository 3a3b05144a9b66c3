import { readFile } from 'node:fs/promises';
import AxeBuilder from '@axe-core/playwright';
import { test as base, expect, type Locator, type Page } from '@playwright/test';
import { startSublet } from './sublet.ts';

// The browser logs every refusal and lost connection, and the tests cause both on purpose.
const LOGGED_BY_THE_BROWSER = /^Failed to load resource: .*(status of 4\d\d|net::ERR_)/;

export const test = base.extend({
  /** Tests that give the same name share an installation. */
  installation: ['shared', { scope: 'worker', option: true }],

  /** Whether the page may be answered with a 503. */
  expectsOutage: [false, { option: true }],

  sublet: [
    async ({ installation }, use) => {
      const sublet = await base.step(`Start the ${installation} installation`, () => startSublet());
      await use(sublet);
      await sublet.stop();
    },
    { scope: 'worker', timeout: 600_000 },
  ],

  baseURL: ({ sublet }, use) => use(sublet.url),

  /** Fails any test whose page logs an error or asks another host for anything. */
  async page({ page, sublet, expectsOutage }, use) {
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (message) => {
      if (expectsOutage && message.text().includes('status of 503')) return;
      if (message.type() === 'error' && !LOGGED_BY_THE_BROWSER.test(message.text())) {
        faults.push(message.text());
      }
    });
    page.on('request', (request) => {
      const { protocol, hostname } = new URL(request.url());
      if (protocol.startsWith('http') && hostname !== new URL(sublet.url).hostname) {
        faults.push(`Requested ${request.url()}`);
      }
    });
    await use(page);
    expect(faults).toEqual([]);
  },

  /** The page, signed in as the manufacturer. */
  async owner({ page, sublet }, use) {
    await expect(await page.request.post('/api/v1/session', { data: sublet.owner })).toBeOK();
    await use(page);
  },
});

export function button(scope: Page | Locator, name: string): Locator {
  return scope.getByRole('button', { name, exact: true });
}

export function stat(page: Page, name: string): Locator {
  return page.getByRole('group', { name, exact: true });
}

export function row(scope: Page | Locator, text: string): Locator {
  return scope.getByRole('row').filter({ hasText: text });
}

export async function signIn(page: Page, { email, password }): Promise<void> {
  await page.getByLabel('Email').fill(email);
  await page.getByLabel('Password').fill(password);
  await page.keyboard.press('Enter');
}

/** Presses a dialog's button, and waits for the dialog to close. */
export async function confirm(page: Page, name: string): Promise<void> {
  await button(page.getByRole('dialog'), name).click();
  await expect(page.getByRole('dialog')).toBeHidden();
}

export async function download(trigger: Locator) {
  const [file] = await Promise.all([trigger.page().waitForEvent('download'), trigger.click()]);
  return { name: file.suggestedFilename(), text: await readFile(await file.path(), 'utf8') };
}

export async function expectAccessible(page: Page): Promise<void> {
  await expect(page.locator('[aria-busy="true"]')).toHaveCount(0);
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    await expect(page.locator('html')).toHaveAttribute('data-mantine-color-scheme', colorScheme);

    // Only colours differ between the two, so the other rules run once.
    const axe = new AxeBuilder({ page }).setLegacyMode();
    if (colorScheme === 'dark') axe.withRules(['color-contrast', 'link-in-text-block']);
    const { violations } = await axe.analyze();
    const found = violations.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
    );
    expect.soft(found, `${page.url()} in ${colorScheme}`).toEqual([]);
  }
}

/** A report from one hour into an epoch, with each task's ticks. */
export function report(ticksByTask: Record<string, number>, extra = {}) {
  const tasks = Object.entries(ticksByTask).map(([task, ticks]) => ({
    task,
    tier: 'standard',
    ticks,
  }));
  return { epoch: 'e1', seq: 1, elapsedMs: 3_600_000, tasks, ...extra };
}
