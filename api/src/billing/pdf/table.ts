import type { BillLine, PriceStep } from '@sublet/schemas/http/bills';
import { monthInWords } from '@sublet/schemas/months';
import type { IssuedDocument } from '../invoices/issued.ts';
import {
  COLOURS,
  type Column,
  CONTENT_WIDTH,
  gap,
  heightOf,
  leadingIn,
  PAGE,
  row,
  rule,
  type Strip,
  STYLES,
  together,
} from './layout.ts';
import type { Style, Typesetter } from './typeset.ts';
import { grouped, money } from './wording.ts';

const { body, small, label, strong, large } = STYLES;

const DESCRIPTION: Column = { left: 6, width: 194 };
const STEP: Column = { left: 16, width: 184 };
const QUANTITY: Column = { left: 204, width: 86, figures: true };
const UNIT_PRICE: Column = { left: 296, width: 82, figures: true };
const RATE: Column = { left: 382, width: 32, figures: true };
const AMOUNT: Column = { left: 419, width: 70, figures: true };
const SECTION: Column = { left: 6, width: 483 };
const TOTALS: Column = { left: 230, width: CONTENT_WIDTH - 230 };
const TOTAL_LABEL: Column = { left: 236, width: 155 };
const TOTAL_AMOUNT: Column = { left: 394, width: 95, figures: true };
const TOTALS_NOTE: Column = { left: 236, width: 253 };

function headingOf(setter: Typesetter, currency: string): Strip[] {
  const strips = [
    gap(4),
    ...row(
      setter,
      [DESCRIPTION, ['Description', label]],
      [QUANTITY, ['Quantity', label]],
      [UNIT_PRICE, ['Net unit price', label]],
      [RATE, ['VAT', label]],
      [AMOUNT, [`Net, ${currency}`, label]],
    ),
    gap(4),
  ];
  const band = (top: number) =>
    setter.pdf.rect(PAGE.margin, top, CONTENT_WIDTH, heightOf(strips)).fill(COLOURS.band);
  return [{ height: 0, draw: band }, ...strips];
}

function perText(per: string): string | null {
  return per === '1' ? null : `per ${grouped(per)}`;
}

function stepRow(setter: Typesetter, step: PriceStep): Strip[] {
  const price = [grouped(step.unitPrice), perText(step.per)].filter(Boolean).join(' ');
  return row(
    setter,
    [STEP, [step.label.replaceAll(/[\d.]+/g, grouped), small]],
    [QUANTITY, [grouped(step.quantity), small]],
    [UNIT_PRICE, [price, small]],
  );
}

function unitPriceText({ unitPrice, steps }: BillLine): string {
  if (unitPrice !== null) return grouped(unitPrice);
  return steps.length > 0 ? 'as below' : 'rated again';
}

function lineRows(setter: Typesetter, line: BillLine): Strip[] {
  return together([
    gap(5),
    ...row(
      setter,
      [DESCRIPTION, [line.description, body]],
      [QUANTITY, [grouped(line.quantity), body], [line.unit, small]],
      [UNIT_PRICE, [unitPriceText(line), body], [perText(line.per), small]],
      [RATE, [`${line.taxRate}%`, body]],
      [AMOUNT, [grouped(line.amount), body]],
    ),
    ...line.steps.flatMap((step) => stepRow(setter, step)),
    gap(5),
    rule(setter, COLOURS.hairline),
  ]);
}

function sectionOf({ correction, month }: BillLine): string {
  if (correction === 'late') return `Late usage for ${monthInWords(month)}, at that month's prices`;
  if (correction === 'already_billed') return `Already billed for ${monthInWords(month)}`;
  return monthInWords(month);
}

function totalsOf(setter: Typesetter, { document, currency, kind }: IssuedDocument): Strip[] {
  const sumRow = (name: string, amount: string, style: Style = body) =>
    row(setter, [TOTAL_LABEL, [name, style]], [TOTAL_AMOUNT, [money(amount, currency), style]]);
  const taxNotes = new Set(document.taxes.map(({ note }) => note));

  return [
    gap(10),
    ...sumRow('Net total', document.subtotal),
    ...document.taxes.flatMap(({ rate, taxable, tax }) =>
      sumRow(`VAT at ${rate}% on ${grouped(taxable)}`, tax),
    ),
    gap(5),
    rule(setter, COLOURS.ink, TOTALS),
    gap(4),
    ...sumRow(kind === 'invoice' ? 'Total' : 'Total credited', document.total, large),
    gap(6),
    ...[...taxNotes].flatMap((note) => row(setter, [TOTALS_NOTE, [note, strong]])),
  ];
}

/** The lines under a heading that every page repeats, and the totals, which keep the last line. */
export function tableOf(setter: Typesetter, issued: IssuedDocument): Strip[] {
  const { lines } = issued.document;
  const heading = headingOf(setter, issued.currency);
  const hasSections = lines.some(({ correction }) => correction !== null);

  const rows = lines.flatMap((line, position) => {
    const before = lines[position - 1];
    const startsSection = hasSections && (!before || sectionOf(before) !== sectionOf(line));
    const title = startsSection
      ? [gap(10), ...row(setter, [SECTION, [sectionOf(line), strong]])]
      : [];
    const strips = [...leadingIn(title), ...lineRows(setter, line)];
    return position === lines.length - 1 ? leadingIn(strips) : strips;
  });

  return [
    ...leadingIn(heading),
    ...rows.map((strip) => ({ ...strip, heading })),
    ...together(totalsOf(setter, issued)),
  ];
}
