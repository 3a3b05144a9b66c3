import {
  type FailureList,
  type Proof,
  proofCheck,
  type ProofCheck,
} from '@sublet/schemas/http/proof';
import { monthInWords } from '@sublet/schemas/months';
import {
  BEYOND_RECEIPTS,
  CHECK_IN_WORDS,
  REASON_IN_WORDS,
  shareInWords,
} from '@sublet/schemas/proof-words';
import type { CheckedFile, Demands, Outcome } from './outcome.ts';
import { printable } from './printable.ts';

const CHECKS_OF_A_FILE = proofCheck.options.filter((check) => check !== 'together');

const whole = (count: number | string) => BigInt(count).toLocaleString('en');

function counted(count: number | string, thing: string): string {
  return `${whole(count)} ${thing}${String(count) === '1' ? '' : 's'}`;
}

function heading(invoice: CheckedFile): string[] {
  const { number, month, total, currency, seller, buyer, tenant, checked } = invoice;
  const parties = `${seller ? `From ${seller} to` : 'To'} ${buyer ?? tenant}`;
  return [
    `${number} for ${monthInWords(month)}: ${total} ${currency}${invoice.isVoid ? ' (void)' : ''}`,
    `${parties}, with ${counted(checked.receipts, 'receipt')} ` +
      `for usage on ${counted(checked.devices, 'device')}`,
  ];
}

function checkLines(checks: ProofCheck[], { failures, failureCount }: FailureList): string[] {
  const lines = checks.flatMap((check) => {
    const found = failures.filter((failure) => failure.check === check);
    return [
      `  ${found.length > 0 ? 'FAIL' : 'ok  '}  ${CHECK_IN_WORDS[check]}`,
      ...found.map(({ item, message }) => `          ${item}: ${message}`),
    ];
  });
  const unlisted = failureCount - failures.length;
  return unlisted > 0 ? [...lines, `  and ${counted(unlisted, 'more failure')}`] : lines;
}

function reasonLines({ reason, ticks, deviceCount, devices }: Proof['unproven'][number]): string[] {
  const named = devices.map(({ device }) => device).join(', ');
  const others = deviceCount - devices.length;
  const where = `      on ${named}${others > 0 ? ` and ${whole(others)} more` : ''}`;
  // A line that bills more than its usage has ticks on no device.
  return [`    ${REASON_IN_WORDS[reason]}: ${counted(ticks, 'tick')}`, ...(named ? [where] : [])];
}

function shareLines(proof: Proof): string[] {
  const { ticks, amounts, currency } = proof;
  const caveat = proof.failureCount > 0 ? ', but a check failed: do not rely on these figures' : '';
  return [
    `${shareInWords(proof)}${caveat}.`,
    `  Proven         ${counted(ticks.proven, 'tick')}, ${amounts.proven} ${currency}`,
    `  Unproven       ${counted(ticks.unproven, 'tick')}, ${amounts.unproven} ${currency}`,
    ...proof.unproven.flatMap(reasonLines),
    `  Other charges  ${amounts.other} ${currency}`,
    `Amounts are before tax. ${BEYOND_RECEIPTS}`,
    ...proof.remarks,
  ];
}

function authorityLines({ authority }: Proof, demands: Demands): string[] {
  const unpinned = 'Anyone can make an authority: give the one that you trust with --authority.';
  return [`Authority ${authority}`, ...(demands.authority === undefined ? [unpinned] : [])];
}

function verdict(invoice: CheckedFile, { requireProven = 0 }: Demands): string {
  const { number, failureCount, isBelowRequired, isVoid } = invoice;
  if (failureCount > 0) return `${number} FAILS, with ${counted(failureCount, 'fault')}.`;
  if (isBelowRequired) return `${number} FAILS: less than ${requireProven}% is proven.`;
  return `${number} passes every check${isVoid ? ', but it is void' : ''}.`;
}

function paragraphsOn(invoice: CheckedFile, demands: Demands): string[][] {
  return [
    heading(invoice),
    checkLines(CHECKS_OF_A_FILE, invoice),
    shareLines(invoice),
    authorityLines(invoice, demands),
    [verdict(invoice, demands)],
  ];
}

export function describeOutcome({ holds, invoices, together }: Outcome, demands: Demands): string {
  const paragraphs = invoices.flatMap((invoice) => paragraphsOn(invoice, demands));
  if (together) {
    paragraphs.push([
      `The ${invoices.length} files together`,
      ...checkLines(['together'], together),
    ]);
    paragraphs.push([holds ? 'All of the files pass.' : 'NOT all of the files pass.']);
  }
  return paragraphs.map((lines) => lines.map(printable).join('\n')).join('\n\n');
}
