import type { Party } from '@sublet/schemas/http/invoice-document';
import { endOfMonth } from '@sublet/schemas/months';
import type { IssuedDocument } from '../invoices/issued.ts';
import {
  type Cell,
  COLOURS,
  type Column,
  CONTENT_WIDTH,
  FULL_WIDTH,
  gap,
  row,
  rule,
  type Strip,
  STYLES,
  type Text,
  together,
} from './layout.ts';
import type { Typesetter } from './typeset.ts';
import { asksForPayment, dateInWords, money, TITLES } from './wording.ts';

const { title, large, strong, body, label, small, alarm } = STYLES;

const LEFT_HALF: Column = { left: 0, width: 230 };
const RIGHT_HALF: Column = { left: 255, width: CONTENT_WIDTH - 255 };
const FACTS: Column[] = [
  { left: 0, width: 120 },
  { left: 127, width: 120 },
  { left: 255, width: 125 },
  { left: 388, width: CONTENT_WIDTH - 388 },
];

const STAND_IN_NOTE =
  'Some characters cannot be printed here. Each is given in square brackets by its Unicode number.';

const countries = new Intl.DisplayNames('en', { type: 'region' });

function partyTexts(role: string, party: Party): Text[] {
  return [
    [role, label],
    [party.name ?? '', strong],
    [party.address, body],
    [party.country && (countries.of(party.country) ?? party.country), body],
    [party.vatId && `VAT ID: ${party.vatId}`, body],
    [party.email, body],
  ];
}

function periodOf(month: string): string {
  const lastInstant = new Date(endOfMonth(month).getTime() - 1);
  return `1–${dateInWords(lastInstant)}`;
}

function factCells({ issued_at, due_at, month, tenant_id }: IssuedDocument): Cell[] {
  const facts = Object.entries({
    'Date of issue': dateInWords(issued_at),
    'Period of supply (UTC)': periodOf(month),
    Account: tenant_id,
    ...(due_at && { 'Due date': dateInWords(due_at) }),
  });
  return FACTS.flatMap((column, position): Cell[] => {
    const [name, value] = facts[position] ?? [];
    return name && value ? [[column, [name, label], [value, body]]] : [];
  });
}

/** All that comes before the lines. */
export function openingOf(setter: Typesetter, issued: IssuedDocument): Strip[] {
  const { seller, buyer, corrects, plan } = issued.document;
  const voided =
    issued.voided_at && `VOID since ${dateInWords(issued.voided_at)}. It has no effect.`;
  const corrected = corrects.length === 1 ? 'invoice' : 'invoices';

  return [
    ...row(
      setter,
      [LEFT_HALF, [TITLES[issued.kind], title]],
      [{ ...RIGHT_HALF, figures: true }, [issued.number, large]],
    ),
    ...row(setter, [FULL_WIDTH, [voided, alarm]]),
    gap(6),
    rule(setter, COLOURS.ink),
    gap(16),
    ...row(
      setter,
      [LEFT_HALF, ...partyTexts('From', seller)],
      [RIGHT_HALF, ...partyTexts('To', buyer)],
    ),
    gap(18),
    ...together(row(setter, ...factCells(issued))),
    gap(10),
    ...row(setter, [
      FULL_WIDTH,
      [plan && `Plan: ${plan.name}`, body],
      [corrects.length > 0 ? `Corrects ${corrected} ${corrects.join(', ')}` : null, strong],
    ]),
    gap(12),
  ];
}

function section(setter: Typesetter, name: string, texts: Text[]): Strip[] {
  if (texts.length === 0) return [];
  return together([gap(14), ...row(setter, [FULL_WIDTH, [name, label], ...texts])]);
}

function paymentTexts(issued: IssuedDocument): Text[] {
  const { document, due_at, currency, number } = issued;
  if (!due_at || !asksForPayment(issued)) return [];

  const request = `Please pay ${money(document.total, currency)} by ${dateInWords(due_at)}`;
  return [
    [`${request}, giving the reference ${number}.`, strong],
    [document.paymentInstructions, body],
  ];
}

/** All that follows the totals. Set it last, since it reports on the text before it. */
export function closingOf(setter: Typesetter, issued: IssuedDocument): Strip[] {
  const notes = issued.document.notes.map((note): Text => [note, small]);
  const strips = [
    ...section(setter, 'Payment', paymentTexts(issued)),
    ...section(setter, 'Notes', notes),
  ];
  const standIns: Text[] = setter.usedStandIns ? [[STAND_IN_NOTE, small]] : [];
  return [...strips, ...section(setter, 'Characters', standIns)];
}

export function footerOf(setter: Typesetter, name: string, page: number, pages: number): Strip[] {
  return [
    rule(setter, COLOURS.hairline),
    gap(4),
    ...row(
      setter,
      [LEFT_HALF, [name, small]],
      [{ ...RIGHT_HALF, figures: true }, [`Page ${page} of ${pages}`, small]],
    ),
  ];
}
