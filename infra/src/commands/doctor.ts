import type { Command } from 'commander';
import { examine } from '../doctor/examine.ts';
import type { Finding } from '../doctor/finding.ts';
import { dataDirOption } from './options.ts';

const LABELS = { ok: 'ok', warning: 'WARN', failed: 'FAIL', skipped: '-' };

export function registerDoctor(program: Command): void {
  program
    .command('doctor')
    .description('check the installation and say what to do about each fault; changes nothing')
    .addOption(dataDirOption())
    .option('--json', 'print the findings as JSON')
    .action(async ({ dataDir, json }: { dataDir: string; json?: boolean }) => {
      const checks = await examine(dataDir, process.env);
      const healthy = checks.every(({ status }) => status !== 'failed');
      console.log(json ? JSON.stringify({ healthy, checks }, null, 2) : describe(checks));
      if (!healthy) process.exitCode = 1;
    });
}

function describe(findings: Finding[]): string {
  const width = Math.max(...findings.map(({ check }) => check.length));
  const row = (label: string, check: string, text: string) =>
    `${label.padEnd(4)}  ${check.padEnd(width)}  ${text}`;
  const rows = findings.flatMap(({ status, check, detail, advice }) => [
    row(LABELS[status], check, detail),
    ...(advice ? [row('', '', advice)] : []),
  ]);

  const count = (wanted: Finding['status']) =>
    findings.filter(({ status }) => status === wanted).length;
  const tally = `${count('ok')} ok, ${count('warning')} to look at, ${count('failed')} failed`;
  return `${rows.join('\n')}\n\n${tally}, ${count('skipped')} skipped`;
}
