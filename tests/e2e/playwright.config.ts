import { defineConfig } from '@playwright/test';
import { findOnPath } from '@sublet/infra/system/host';

const executablePath = process.env.SUBLET_CHROMIUM ?? findOnPath('chromium');
if (!executablePath) throw new Error('Put chromium on PATH, or set SUBLET_CHROMIUM.');

export default defineConfig({
  testDir: '.',
  testMatch: '*.spec.ts',
  outputDir: '../../test-results/e2e',
  workers: 2,
  forbidOnly: true,
  reporter: 'list',
  // Generous: these only end a test that hangs, on however slow a machine.
  timeout: 240_000,
  expect: { timeout: 30_000 },
  use: {
    actionTimeout: 30_000,
    viewport: { width: 1360, height: 900 },
    locale: 'en-GB',
    timezoneId: 'Europe/Brussels',
    screenshot: 'only-on-failure',
    contextOptions: { reducedMotion: 'reduce' },
    launchOptions: {
      executablePath,
      args: [
        '--disable-background-networking',
        '--disable-component-update',
        '--disable-sync',
        '--disable-quic',
        '--no-first-run',
      ],
    },
  },
});
