import type { Basis } from '@sublet/schemas/evidence';
import type { BillLine } from '@sublet/schemas/http/bills';
import { monthInWords } from '@sublet/schemas/months';
import { exact, sum, writeQuantity, writeUnits } from '../../pricing/rules/exact.ts';
import { frozenTariff, quantitiesOf } from './frozen.ts';
import { isTickLine, rateMonth, unitsIn } from './rating.ts';

type Stood = Basis['stood'];
export type CorrectedMonth = Basis['corrected'][number];

/** A correction's description is that of its charge, after a label that ends with this. */
const LABEL_END = ' — ';

/** Everything billed for a month, on its own invoice or as a correction on another. */
function billedFor(month: string, stood: Stood): BillLine[] {
  return stood.flatMap(({ lines }) => lines.filter((line) => line.month === month));
}

function quantityIn(lines: BillLine[]) {
  return sum(lines.map((line) => exact(line.quantity)));
}

/** For each charge whose amount differs, a line for what is due less what was billed. */
function differences(due: BillLine[], billed: BillLine[], digits: number): BillLine[] {
  const templates = new Map([...billed, ...due].map((line) => [line.charge, line]));

  return [...templates].flatMap(([charge, template]) => {
    const dueNow = due.filter((line) => line.charge === charge);
    const billedBefore = billed.filter((line) => line.charge === charge);
    const units = unitsIn(dueNow, digits) - unitsIn(billedBefore, digits);
    // Under volume prices, corrections can cancel out in money. Their ticks must not stand twice.
    const takesTicksOff =
      dueNow.length === 0 && isTickLine(template) && quantityIn(billedBefore).gt(0n);
    if (units === 0n && !takesTicksOff) return [];

    const amount = writeUnits(units, digits);
    const description = template.description.split(LABEL_END).at(-1) ?? '';
    const line = { ...template, description, steps: [], amount };
    if (template.kind !== 'usage') return { ...line, unitPrice: amount };

    // Under bands or packages, the difference is not its quantity times any one price.
    const hasOnePrice = [...dueNow, ...billedBefore].every(
      ({ unitPrice, steps }) => unitPrice === template.unitPrice && steps.length === 0,
    );
    return {
      ...line,
      quantity: writeQuantity(quantityIn(dueNow).sub(quantityIn(billedBefore))),
      ...(!hasOnePrice && { unitPrice: null, per: '1' }),
    };
  });
}

type Correction = NonNullable<BillLine['correction']>;

export function correctionId({ month, charge }: BillLine, correction: Correction): string {
  return `${correction}:${month}:${charge}`;
}

function labelled(line: BillLine, correction: Correction, label: string): BillLine {
  const id = correctionId(line, correction);
  return { ...line, id, correction, description: label + LABEL_END + line.description };
}

/** Rates an invoiced month again, as it was priced then, and gives what has not been billed. */
export function lateLines(corrected: CorrectedMonth, stood: Stood, digits: number): BillLine[] {
  const { month, number, rating, ticks } = corrected;
  const quantities = quantitiesOf(rating, ticks);
  const billed = billedFor(month, stood);
  // An invoice with no lines of its own was for a month in which nothing at all was due.
  if (quantities.size === 0 && billed.length === 0) return [];

  const due = rateMonth(quantities, frozenTariff(rating, month, digits));
  const lines = differences(due, billed, digits);
  // More usage under a minimum or over a maximum moves lines that cancel out.
  if (unitsIn(lines, digits) === 0n) return [];

  const label = `Late usage for ${monthInWords(month)} (${number})`;
  return lines.map((line) => labelled({ ...line, taxRate: rating.tax.rate }, 'late', label));
}

/** When a void month is invoiced again, takes off its late usage that later invoices billed. */
function alreadyBilledLines(month: string, stood: Stood, digits: number) {
  const carriers = stood.filter(({ lines }) => lines.some((line) => line.month === month));
  const label = `Already billed on ${carriers.map(({ number }) => number).join(', ')}`;
  return differences([], billedFor(month, stood), digits).map((line) =>
    labelled(line, 'already_billed', label),
  );
}

/** Every line of a month's bill that is not its own. */
export function correctionLines(month: string, { stood, corrected }: Basis, digits: number) {
  return [
    ...alreadyBilledLines(month, stood, digits),
    ...corrected.flatMap((one) => lateLines(one, stood, digits)),
  ];
}

/** Those of another invoice's lines on which a month's corrections depend. */
export function linesThatBear(lines: BillLine[], month: string, corrected: CorrectedMonth[]) {
  const months = new Set([month, ...corrected.map((one) => one.month)]);
  return lines.filter((line) => months.has(line.month));
}
