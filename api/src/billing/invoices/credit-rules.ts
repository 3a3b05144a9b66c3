import type { BillLine, Statement } from '@sublet/schemas/http/bills';
import { minorDigits } from '@sublet/schemas/money';
import { sumOfUnits, unitsOf, writeUnits } from '../../pricing/rules/exact.ts';
import { flatLine, unitsIn } from '../rules/rating.ts';
import { statementOf } from '../rules/statement.ts';

// Throughout, `credits` are an invoice's credit notes that are not void. Their lines are negative,
// and each has the id of the line that it credits.

/** By line id, the lesser of what remains of the line and of the invoice, where that is anything. */
export function creditableAmounts(
  invoice: Statement,
  credits: Statement[],
  currency: string,
): Record<string, string> {
  const digits = minorDigits(currency);
  const lines = [invoice, ...credits].flatMap((statement) => statement.lines);
  const leftOfInvoice = unitsIn(lines, digits);

  const amounts: Record<string, string> = {};
  for (const { id } of invoice.lines) {
    const ofLine = lines.filter((line) => line.id === id);
    const leftOfLine = unitsIn(ofLine, digits);
    const left = leftOfLine < leftOfInvoice ? leftOfLine : leftOfInvoice;
    if (left > 0n) amounts[id] = writeUnits(left, digits);
  }
  return amounts;
}

/** Tax on all that is credited at the line's rate, less what the earlier credit notes gave back. */
function taxToCredit(line: BillLine, credits: Statement[], digits: number): bigint {
  const atRate = credits.filter(({ taxes }) => taxes.some(({ rate }) => rate === line.taxRate));
  const together = statementOf([...atRate.flatMap(({ lines }) => lines), line], digits, []);
  const givenBack = sumOfUnits(atRate.map(({ tax }) => unitsOf(tax, digits)));
  const units = unitsOf(together.tax, digits) - givenBack;
  // Voiding a credit note can leave the others a cent ahead. A credit never charges tax.
  return units < 0n ? units : 0n;
}

export interface Credit {
  line: BillLine;
  units: bigint;
  reason: string;
}

/** Tax is rounded across the credit notes, so that an invoice credited in parts ends at zero. */
export function creditStatement(
  invoice: Statement,
  credits: Statement[],
  credit: Credit,
  currency: string,
): Statement {
  const digits = minorDigits(currency);
  const { id, charge, meter, tier, month, taxRate, description } = credit.line;
  const what = {
    id,
    charge,
    meter,
    tier,
    kind: 'credit' as const,
    description: `Credit on ${description}`,
  };
  const line = flatLine(what, -credit.units, { month, digits, taxRate });
  const alone = statementOf([line], digits, invoice.taxes);

  const taxUnits = taxToCredit(line, credits, digits);
  const tax = writeUnits(taxUnits, digits);
  return {
    ...alone,
    taxes: alone.taxes.map((group) => ({ ...group, tax })),
    tax,
    total: writeUnits(taxUnits - credit.units, digits),
    notes: [credit.reason],
  };
}
