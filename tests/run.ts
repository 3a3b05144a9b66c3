// `npm test`: every check and test. With `e2e [NAME]` or `firmware [NAME]`, those tests alone.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { prepareTestTools } from '@sublet/infra/firmware/test-tools';
import { findChromium } from '@sublet/infra/programs/chromium';
import { findCompose, findHelm } from '@sublet/infra/programs/deployment-tools';
import { findPrograms } from '@sublet/infra/programs/programs';
import { buildDashboard } from '@sublet/infra/stack/dashboard';
import { neutralEnv } from '@sublet/infra/stack/temporary';
import { errorMessage } from '@sublet/infra/system/errors';
import { repositoryRoot } from '@sublet/infra/system/host';
import { inParallel } from '@sublet/infra/system/in-parallel';

interface Tally {
  passed: number;
  failed: number;
}

interface VitestReport {
  numPassedTests: number;
  numTotalTests: number;
}

interface PlaywrightReport {
  stats: { expected: number; unexpected: number; flaky: number; skipped: number };
}

const reportsDir = mkdtempSync(join(tmpdir(), 'sublet-reports-'));
process.on('exit', () => rmSync(reportsDir, { recursive: true, force: true }));

async function succeeds(command: string, args: string[], env: NodeJS.ProcessEnv = {}) {
  const child = spawn(command, args, {
    cwd: repositoryRoot,
    // The tools are development dependencies, and the tests expect development builds.
    env: { ...neutralEnv(), NODE_ENV: undefined, ...env },
    stdio: ['ignore', 'inherit', 'inherit'],
  });
  await once(child, 'exit');
  return child.exitCode === 0;
}

/** A step that fails with no failed test to show for it counts as one failure. */
function tally(succeeded: boolean, { passed, failed }: Tally = { passed: 0, failed: 0 }): Tally {
  return { passed, failed: succeeded ? failed : Math.max(failed, 1) };
}

function readReport(path: string): unknown {
  if (!existsSync(path)) throw new Error('The test runner ended without a report.');
  return JSON.parse(readFileSync(path, 'utf8'));
}

async function build(): Promise<Tally> {
  await findPrograms({ report: console.log });
  await buildDashboard();
  return tally(true);
}

async function firmwareTools(): Promise<Tally> {
  await prepareTestTools(console.log);
  return tally(true);
}

async function deploymentTools(): Promise<Tally> {
  await findCompose(console.log);
  await findHelm(console.log);
  return tally(true);
}

/** Every `lint:` script and the type checker, side by side, as most keep only one core busy. */
async function lintAndTypes(): Promise<Tally> {
  const manifest = readFileSync(join(repositoryRoot, 'package.json'), 'utf8');
  const { scripts } = JSON.parse(manifest) as { scripts: Record<string, string> };
  const linters = Object.keys(scripts).filter((name) => name.startsWith('lint:'));

  const failed: string[] = [];
  await inParallel(['typecheck', ...linters], availableParallelism(), async (script) => {
    if (!(await succeeds('npm', ['run', script]))) failed.push(script);
  });
  for (const script of failed) console.error(`npm run ${script} failed.`);
  return tally(failed.length === 0);
}

async function vitest(filters: string[]): Promise<Tally> {
  const path = join(reportsDir, 'vitest.json');
  const reporters = ['--reporter=default', '--reporter=json', `--outputFile.json=${path}`];
  const succeeded = await succeeds('npx', ['vitest', 'run', ...reporters, ...filters]);

  // A skipped test has not passed.
  const { numPassedTests, numTotalTests } = readReport(path) as VitestReport;
  return tally(succeeded, { passed: numPassedTests, failed: numTotalTests - numPassedTests });
}

async function playwright(filters: string[]): Promise<Tally> {
  const path = join(reportsDir, 'playwright.json');
  const options = ['-c', 'tests/e2e/playwright.config.ts', '--reporter=list,json'];
  const succeeded = await succeeds('npx', ['playwright', 'test', ...options, ...filters], {
    SUBLET_CHROMIUM: await findChromium(console.log),
    PLAYWRIGHT_JSON_OUTPUT_FILE: path,
  });

  const { expected, unexpected, flaky, skipped } = (readReport(path) as PlaywrightReport).stats;
  return tally(succeeded, { passed: expected, failed: unexpected + flaky + skipped });
}

const [part = 'all', ...filters] = process.argv.slice(2);
const firmwareFiles = (filters.length > 0 ? filters : ['']).map((name) => `tests/firmware/${name}`);

const parts = new Map<string, Record<string, () => Promise<Tally>>>();
parts.set('all', {
  'Firmware tools': firmwareTools,
  'Deployment tools': deploymentTools,
  Build: build,
  'Lint and types': lintAndTypes,
  'Unit and integration tests': () => vitest([]),
  'Browser tests': () => playwright([]),
});
parts.set('e2e', {
  'Firmware tools': firmwareTools,
  Build: build,
  'Browser tests': () => playwright(filters),
});
parts.set('firmware', {
  'Firmware tools': firmwareTools,
  'Firmware tests': () => vitest(firmwareFiles),
});

const steps = parts.get(part);
if (!steps) {
  console.error('Usage: npm test, npm run test:e2e -- [NAME] or npm run test:firmware -- [NAME]');
  process.exit(2);
}

const total: Tally = { passed: 0, failed: 0 };
const summary: string[] = [];
for (const [name, step] of Object.entries(steps)) {
  console.log(`\n== ${name}`);
  const startedMs = Date.now();
  let result: Tally;
  try {
    result = await step();
  } catch (error) {
    console.error(errorMessage(error));
    result = tally(false);
  }
  total.passed += result.passed;
  total.failed += result.failed;
  const seconds = Math.round((Date.now() - startedMs) / 1000);
  summary.push(`${result.failed > 0 ? 'FAIL' : 'ok  '}  ${name} (${seconds} s)`);
}

console.log(`\n${summary.join('\n')}\n\n${total.passed} passed, ${total.failed} failed`);
process.exitCode = total.failed > 0 ? 1 : 0;
