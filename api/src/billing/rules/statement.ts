import type { BillLine, Statement } from '@sublet/schemas/http/bills';
import { exact, sumOfUnits, toUnits, writeUnits } from '../../pricing/rules/exact.ts';
import { unitsIn } from './rating.ts';

export interface Tax {
  rate: string;
  /** Such as a reverse-charge or an exemption note. */
  note: string | null;
}

const RESERVATION_NOTE =
  'Stack, memory, code, secrets and placements are reservations. They are charged for as long as ' +
  'a task is placed, also while it is banned or its device is silent.';

/** Months with the same rate can have different reasons for it. */
function noteOn(rate: string, known: readonly Tax[]): string | null {
  const notes = new Set(known.flatMap((tax) => (tax.rate === rate ? (tax.note ?? []) : [])));
  return notes.size > 0 ? [...notes].join(' ') : null;
}

/** Totals lines. Tax is computed once for each rate, on the sum of that rate's rounded lines. */
export function statementOf(lines: BillLine[], digits: number, known: readonly Tax[]): Statement {
  const rates = [...new Set(lines.map((line) => line.taxRate))];
  const groups = rates.map((rate) => {
    const atRate = lines.filter((line) => line.taxRate === rate);
    const taxable = unitsIn(atRate, digits);
    return { rate, taxable, tax: toUnits(exact(rate).mul(taxable).div(100n), 0) };
  });

  const subtotal = unitsIn(lines, digits);
  const tax = sumOfUnits(groups.map((group) => group.tax));
  const hasReservations = lines.some(({ kind, meter }) => kind === 'usage' && meter !== 'ticks');
  return {
    lines,
    subtotal: writeUnits(subtotal, digits),
    taxes: groups.map((group) => ({
      rate: group.rate,
      taxable: writeUnits(group.taxable, digits),
      tax: writeUnits(group.tax, digits),
      note: noteOn(group.rate, known),
    })),
    tax: writeUnits(tax, digits),
    total: writeUnits(subtotal + tax, digits),
    notes: hasReservations ? [RESERVATION_NOTE] : [],
  };
}
