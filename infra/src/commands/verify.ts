import { type Command, InvalidArgumentError } from 'commander';
import { errorMessage } from '../system/errors.ts';
import { asFingerprint, fingerprintOfFile } from '../verify/authority.ts';
import { describeOutcome } from '../verify/describe.ts';
import { verifyFiles } from '../verify/outcome.ts';
import { printable } from '../verify/printable.ts';
import { parsePath } from './options.ts';

const CHECK_FAILED = 1;
/** Also for a wrong option, so that a script never takes a typing mistake for a bad invoice. */
const NOT_CHECKED = 2;

interface VerifyOptions {
  authority?: string;
  requireProven?: number;
  json?: boolean;
}

export function registerVerify(program: Command): void {
  program
    .command('verify')
    .description("check invoices' evidence files, offline, and say how much is proven")
    .argument('<file...>', "as downloaded from an invoice's page")
    .option(
      '--authority <file-or-fingerprint>',
      "fail unless the manufacturer's authority has this certificate, or this SHA-256 of it",
    )
    .option('--require-proven <percent>', 'fail if less of the ticks is proven', parsePercent)
    .option('--json', 'print the outcome as one line of JSON')
    .addHelpText(
      'after',
      '\nExits with 0 if all holds, 1 if a check fails, and 2 if a file or an option cannot be read.',
    )
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : NOT_CHECKED))
    .action(run);
}

function parsePercent(text: string): number {
  const percent = Number(/^(\d{1,3}(?:\.\d\d?)?)%?$/.exec(text)?.[1]);
  if (percent <= 100) return percent;
  throw new InvalidArgumentError('It must be from 0 to 100, with at most two places, as in 99.5.');
}

async function pinnedFingerprint(given: string, command: Command): Promise<string> {
  try {
    return asFingerprint(given) ?? (await fingerprintOfFile(parsePath(given)));
  } catch (error) {
    const needs = "--authority takes a certificate's file, or its fingerprint of 64 hex digits.";
    return command.error(printable(`${needs} ${errorMessage(error)}`));
  }
}

async function run(files: string[], options: VerifyOptions, command: Command): Promise<void> {
  const { authority, requireProven, json } = options;
  if (files.includes('')) command.error("A file's name is empty.");
  const demands = {
    authority: authority === undefined ? undefined : await pinnedFingerprint(authority, command),
    requireProven,
  };

  const outcome = await verifyFiles(files.map(parsePath), demands);
  if (json) console.log(printable(JSON.stringify(outcome)));
  else if (outcome.invoices.length > 0) console.log(describeOutcome(outcome, demands));
  for (const { message } of outcome.unreadable) console.error(printable(message));

  if (outcome.unreadable.length > 0) process.exitCode = NOT_CHECKED;
  else if (!outcome.holds) process.exitCode = CHECK_FAILED;
}
