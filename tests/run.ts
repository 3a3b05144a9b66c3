// `npm test`: every check and test. With `e2e [NAME]` or `firmware [NAME]`, those tests alone.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import type { JSONReport } from '@playwright/test/reporter';
import { prepareTestTools } from '@sublet/infra/firmware/test-tools';
import { findChromium } from '@sublet/infra/programs/chromium';
import { findCompose, findHelm } from '@sublet/infra/programs/deployment-tools';
import { findPrograms } from '@sublet/infra/programs/programs';
import { buildDashboard } from '@sublet/infra/stack/dashboard';
import { neutralEnv } from '@sublet/infra/stack/temporary';
import { errorMessage } from '@sublet/infra/system/errors';
import { repositoryRoot } from '@sublet/infra/system/host';
import { inParallel } from '@sublet/infra/system/in-parallel';
import type { JsonTestResults } from 'vitest/node';
import { type Outcome, playwrightOutcome, vitestOutcome } from './runner/outcomes.ts';

// The end of a long log is what gets read, so it names the first failures again.
const MAX_FAILURES_NAMED = 10;

const READY: Outcome = { passed: 0, failures: [] };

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

/** A runner that fails with no failed test to show for it counts as one failure. */
function withExit(runner: string, succeeded: boolean, outcome: Outcome): Outcome {
  if (succeeded || outcome.failures.length > 0) return outcome;
  return { ...outcome, failures: [`${runner} failed outside any test, as its log says.`] };
}

function readReport(path: string): unknown {
  if (!existsSync(path)) throw new Error('The test runner ended without a report.');
  return JSON.parse(readFileSync(path, 'utf8'));
}

async function build(): Promise<Outcome> {
  await findPrograms({ report: console.log });
  await buildDashboard();
  return READY;
}

async function firmwareTools(): Promise<Outcome> {
  await prepareTestTools(console.log);
  return READY;
}

async function deploymentTools(): Promise<Outcome> {
  await findCompose(console.log);
  await findHelm(console.log);
  return READY;
}

/** Every `lint:` script and the type checker, side by side, as most keep only one core busy. */
async function lintAndTypes(): Promise<Outcome> {
  const manifest = readFileSync(join(repositoryRoot, 'package.json'), 'utf8');
  const { scripts } = JSON.parse(manifest) as { scripts: Record<string, string> };
  const linters = Object.keys(scripts).filter((name) => name.startsWith('lint:'));

  const failures: string[] = [];
  await inParallel(['typecheck', ...linters], availableParallelism(), async (script) => {
    if (!(await succeeds('npm', ['run', script]))) failures.push(`npm run ${script} failed.`);
  });
  return { passed: 0, failures };
}

async function vitest(filters: string[]): Promise<Outcome> {
  const path = join(reportsDir, 'vitest.json');
  const reporters = ['--reporter=default', '--reporter=json', `--outputFile.json=${path}`];
  const succeeded = await succeeds('npx', ['vitest', 'run', ...reporters, ...filters]);
  return withExit('Vitest', succeeded, vitestOutcome(readReport(path) as JsonTestResults));
}

async function playwright(filters: string[]): Promise<Outcome> {
  const path = join(reportsDir, 'playwright.json');
  const options = ['-c', 'tests/e2e/playwright.config.ts', '--reporter=list,json'];
  const succeeded = await succeeds('npx', ['playwright', 'test', ...options, ...filters], {
    SUBLET_CHROMIUM: await findChromium(console.log),
    PLAYWRIGHT_JSON_OUTPUT_FILE: path,
  });
  return withExit('Playwright', succeeded, playwrightOutcome(readReport(path) as JSONReport));
}

const [part = 'all', ...filters] = process.argv.slice(2);
const firmwareFiles = (filters.length > 0 ? filters : ['']).map((name) => `tests/firmware/${name}`);

const parts = new Map<string, Record<string, () => Promise<Outcome>>>();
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

let passed = 0;
const failures: string[] = [];
const summary: string[] = [];
for (const [name, step] of Object.entries(steps)) {
  console.log(`\n== ${name}`);
  const startedMs = Date.now();
  let outcome: Outcome;
  try {
    outcome = await step();
  } catch (error) {
    console.error(errorMessage(error));
    outcome = { passed: 0, failures: [`${name}: ${errorMessage(error)}`] };
  }
  passed += outcome.passed;
  failures.push(...outcome.failures);
  const seconds = Math.round((Date.now() - startedMs) / 1000);
  summary.push(`${outcome.failures.length > 0 ? 'FAIL' : 'ok  '}  ${name} (${seconds} s)`);
}

console.log(`\n${summary.join('\n')}\n`);
for (const failure of failures.slice(0, MAX_FAILURES_NAMED)) console.log(`${failure}\n`);
console.log(`${passed} passed, ${failures.length} failed`);
process.exitCode = failures.length > 0 ? 1 : 0;
