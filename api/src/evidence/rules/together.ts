/** What one file can only claim of other invoices, their own files can confirm. */
import { type Evidence, UNKNOWN_EPOCH } from '@sublet/schemas/evidence';
import type { FailureList } from '@sublet/schemas/http/proof';
import { type CorrectedMonth, linesThatBear } from '../../billing/rules/corrections.ts';
import { canonical } from './canonical.ts';
import { fingerprintOf } from './certificates.ts';
import { ticksIn } from './counters.ts';
import { Findings } from './findings.ts';
import { usageName } from './names.ts';

type Fail = (item: string, message: string) => void;

const MAY_BE_STALE = 'If one was voided since its file was made, download that again.';

function entryFor({ basis }: Evidence, other: Evidence) {
  return basis?.stood.find(({ number }) => number === other.invoice.number);
}

/** By the later file's word, or because it is older and nothing says that it is void. */
function stoodBefore(other: Evidence, file: Evidence): boolean {
  if (entryFor(file, other)) return true;
  if (other.invoice.voidedAt !== null || entryFor(other, file)) return false;
  return Date.parse(other.invoice.issuedAt) <= Date.parse(file.invoice.issuedAt);
}

function checkBilledBefore(file: Evidence, earlier: Evidence[], fail: Fail): void {
  const billed = new Map<string, { ticks: bigint; on: string[] }>();
  for (const { invoice, usage } of earlier) {
    for (const row of usage.filter(({ epoch }) => epoch !== UNKNOWN_EPOCH)) {
      const { ticks, on } = billed.get(usageName(row)) ?? { ticks: 0n, on: [] };
      billed.set(usageName(row), { ticks: ticks + ticksIn(row), on: [...on, invoice.number] });
    }
  }

  const isAnyUnlisted = earlier.some((other) => !entryFor(file, other));
  for (const row of file.usage) {
    const before = billed.get(usageName(row));
    if (!before || BigInt(row.billedBefore) >= before.ticks) continue;
    const claim = `${file.invoice.number} says that ${row.billedBefore} ticks were billed before`;
    const message = `${claim}, but ${before.on.join(', ')} billed ${before.ticks}.`;
    fail(usageName(row), isAnyUnlisted ? `${message} ${MAY_BE_STALE}` : message);
  }
}

/** A correction may add the price of a tier that only its late usage ran in. */
function hasSamePrices({ rating }: CorrectedMonth, original: Evidence['rating']): boolean {
  const ticks = { ...rating.terms.ticks, ...original.terms.ticks };
  return canonical(rating) === canonical({ ...original, terms: { ...original.terms, ticks } });
}

function compareBasis(file: Evidence, other: Evidence, fail: Fail): void {
  const { invoice, basis } = file;
  const { number, month, lines, tenant } = other.invoice;
  if (invoice.tenant !== tenant) return;
  if (!basis) {
    if (other.basis) fail(invoice.number, `It lists no earlier invoices, though ${number} does.`);
    return;
  }

  const bearing = linesThatBear(lines, invoice.month, basis.corrected);
  const entry = entryFor(file, other);
  if (canonical(entry?.lines ?? []) !== canonical(bearing)) {
    const message = `It does not allow for what ${number} billed for the same months.`;
    fail(invoice.number, entry ? message : `${message} ${MAY_BE_STALE}`);
  }
  const corrected = basis.corrected.find((one) => one.month === month);
  if (corrected && !hasSamePrices(corrected, other.rating)) {
    fail(invoice.number, `It rates ${month} again on other terms than those of ${number}.`);
  }
}

function checkPair(first: Evidence, second: Evidence, fail: Fail): void {
  const [a, b] = [first.invoice, second.invoice];
  const areStanding = a.voidedAt === null && b.voidedAt === null;
  if (areStanding && a.tenant === b.tenant && a.month === b.month) {
    fail(b.number, `It and ${a.number} both stand for ${a.month}. ${MAY_BE_STALE}`);
  }
}

/** Each file must also pass `verifyEvidence` by itself. Their order does not matter. */
export function checkTogether(given: readonly Evidence[]): FailureList {
  const findings = new Findings();
  const fail: Fail = (item, message) => findings.fail('together', item, message);

  const files: Evidence[] = [];
  for (const file of given) {
    const { number } = file.invoice;
    const [first = file] = files;
    if (fingerprintOf(file.authority) !== fingerprintOf(first.authority)) {
      fail(number, `Its authority is not that of ${first.invoice.number}.`);
    } else if (files.some(({ invoice }) => invoice.number === number)) {
      fail(number, 'Two of the files are for this invoice.');
    } else {
      for (const other of files) checkPair(other, file, fail);
      files.push(file);
    }
  }

  for (const file of files) {
    const earlier = files.filter((other) => other !== file && stoodBefore(other, file));
    checkBilledBefore(file, earlier, fail);
    for (const other of earlier) compareBasis(file, other, fail);
  }
  return findings.list();
}
