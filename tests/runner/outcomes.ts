// What the test runners' JSON reports say, cut down to what the closing summary prints.
import { relative } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { JSONReport, JSONReportSuite } from '@playwright/test/reporter';
import { repositoryRoot } from '@sublet/infra/system/host';
import type { JsonTestResults } from 'vitest/node';

export interface Outcome {
  passed: number;
  /** A line for each test that did not pass. A skipped test has not passed. */
  failures: string[];
}

const MAX_CAUSE_CHARS = 300;

function failure(names: string[], cause: string): string {
  const oneLine = stripVTControlCharacters(cause).replace(/\s+/g, ' ').trim();
  return `${names.join(' > ')}: ${oneLine.slice(0, MAX_CAUSE_CHARS)}`;
}

export function vitestOutcome(report: JsonTestResults): Outcome {
  const failures = report.testResults.flatMap((file) => {
    const path = relative(repositoryRoot, file.name);
    const tests = file.assertionResults
      .filter((test) => test.status !== 'passed')
      .map((test) => failure([path, test.fullName], test.failureMessages?.[0] ?? test.status));
    // A file also fails as a whole: when it does not load, or when one of its hooks throws.
    const hasOwnFault = file.status === 'failed' && (file.message !== '' || tests.length === 0);
    return hasOwnFault ? [failure([path], file.message || 'a hook failed'), ...tests] : tests;
  });
  return { passed: report.numPassedTests, failures };
}

function failuresIn(suite: JSONReportSuite): string[] {
  const own = suite.specs.flatMap((spec) =>
    spec.tests
      .filter((test) => test.status !== 'expected')
      .map((test) => {
        const cause = test.results[0]?.error?.message ?? test.status;
        return failure([spec.file, spec.title], cause);
      }),
  );
  return [...own, ...(suite.suites ?? []).flatMap(failuresIn)];
}

export function playwrightOutcome(report: JSONReport): Outcome {
  return { passed: report.stats.expected, failures: report.suites.flatMap(failuresIn) };
}
