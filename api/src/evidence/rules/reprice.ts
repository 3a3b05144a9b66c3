import type { EvidenceHead } from '@sublet/schemas/evidence';
import type { BillLine, Statement } from '@sublet/schemas/http/bills';
import { minorDigits } from '@sublet/schemas/money';
import { correctionLines } from '../../billing/rules/corrections.ts';
import { frozenTariff, quantitiesOf } from '../../billing/rules/frozen.ts';
import { isTickLine, rateMonth } from '../../billing/rules/rating.ts';
import { statementOf } from '../../billing/rules/statement.ts';
import { canonical } from './canonical.ts';
import type { Findings } from './findings.ts';
import { lineName } from './names.ts';

/** From the ticks that the lines state, which the tally compares with the usage. */
function priceAgain({ invoice, rating, basis }: EvidenceHead): Statement {
  const digits = minorDigits(invoice.currency);
  const own = invoice.lines.filter((line) => line.correction === null);
  const ticks = own.filter(isTickLine).map((line) => [line.tier ?? '', line.quantity] as const);
  const quantities = quantitiesOf(rating, Object.fromEntries(ticks));

  // Not even a minimum is due for a month in which the tenant was not one.
  const isNothingDue = own.length === 0 && quantities.size === 0;
  const tariff = frozenTariff(rating, invoice.month, digits);
  const corrections = basis
    ? correctionLines(invoice.month, basis, digits)
    : invoice.lines.filter((line) => line.correction !== null);
  const lines = [...(isNothingDue ? [] : rateMonth(quantities, tariff)), ...corrections];
  return statementOf(lines, digits, []);
}

/** Wording is left to the seal, so that an old invoice still passes after it changes. */
function figuresOf(line: BillLine): Record<string, unknown> {
  const steps = line.steps.map(({ quantity, unitPrice, per }) => ({ quantity, unitPrice, per }));
  return { ...line, description: undefined, steps };
}

function totalsOf({ subtotal, taxes, tax, total }: Statement): Record<string, unknown> {
  const groups = taxes.map((group) => `${group.tax} at ${group.rate}% of ${group.taxable}`);
  return { subtotal, taxes: groups.join(' and ') || 'none', tax, total };
}

function inWords(value: unknown): string {
  return typeof value === 'string' ? value : canonical(value);
}

function differences(stated: Record<string, unknown>, due: Record<string, unknown>) {
  return Object.keys(due)
    .filter((field) => canonical(stated[field]) !== canonical(due[field]))
    .map((field) => ({
      field,
      how: `is ${inWords(stated[field])}, but pricing again gives ${inWords(due[field])}.`,
    }));
}

function checkLines(stated: BillLine[], due: BillLine[], findings: Findings): void {
  const dueById = new Map(due.map((line) => [line.id, line]));
  const seen = new Set<string>();
  for (const line of stated) {
    const fail = (message: string) => findings.fail('pricing', lineName(line.id), message);
    const dueLine = dueById.get(line.id);
    if (seen.has(line.id)) {
      fail('It is on the invoice twice.');
    } else if (!dueLine) {
      fail('Pricing again gives no such line.');
    } else {
      const found = differences(figuresOf(line), figuresOf(dueLine));
      if (found.length > 0) fail(found.map(({ field, how }) => `Its ${field} ${how}`).join(' '));
    }
    seen.add(line.id);
  }
  for (const { id, amount } of due.filter((line) => !seen.has(line.id))) {
    findings.fail('pricing', lineName(id), `It is missing: pricing again gives it, at ${amount}.`);
  }
}

export function checkPricing(head: EvidenceHead, findings: Findings): void {
  const due = priceAgain(head);
  checkLines(head.invoice.lines, due.lines, findings);
  for (const { field, how } of differences(totalsOf(head.invoice), totalsOf(due))) {
    findings.fail('pricing', field, `It ${how}`);
  }
}
