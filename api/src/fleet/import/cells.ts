import { deviceId } from '@sublet/schemas/ids';
import { isIdHeading } from './layout.ts';

const MAX_QUOTED_CHARACTERS = 70;

const FORMULA_GUARD = /^="(.*)"$/s;
// Only before what needs guarding, so that a name such as 't Hoekje keeps its apostrophe.
const APOSTROPHE_GUARD = /^'(?=[\d=+\-@＝＋－＠])/;
const TYPOGRAPHIC_DASH = /[\u2010-\u2015\u2212]/g;

const MAC = /^[0-9a-f]{12}$/;
const HEX_AND_SEPARATORS = /^[0-9a-f][-:. 0-9a-f]*$/i;
const SCIENTIFIC = /^\d([.,]\d+)?e[+-]\d+$|^\d[.,]\d+e\d+$/i;
const FORMATTED_NUMBER = /^\d{1,3}([,.' \u00a0\u202f]\d{3})+([.,]\d+)?$|^\d+[.,]\d+$/;
/** A MAC address has at most five leading zeros in practice; shorter numbers are just ids. */
const MAC_WITHOUT_ZEROS = /^[1-9]\d{6,10}$/;
const SUMMARY_LABEL = /^(sub)?totals?$/i;

const REENTER_AS_TEXT = 'format the column as text and enter the value again from its source';

export function quote(cell: string): string {
  const characters = Array.from(cell.slice(0, MAX_QUOTED_CHARACTERS * 2));
  if (characters.length <= MAX_QUOTED_CHARACTERS) return `"${cell}"`;
  return `"${characters.slice(0, MAX_QUOTED_CHARACTERS).join('')}…"`;
}

/** Removes what people and exports add to make a spreadsheet keep a cell as text. */
export function unguard(cell: string): string {
  return (FORMULA_GUARD.exec(cell)?.[1] ?? cell.replace(APOSTROPHE_GUARD, '')).trim();
}

/** A cell that holds ids, without guards and with full-width letters and long dashes made plain. */
export function idText(cell: string): string {
  return unguard(cell).replace(/^'/, '').normalize('NFKC').replace(TYPOGRAPHIC_DASH, '-');
}

/** A cell in which every character counts, such as a password. A fault does not quote it. */
export function asText(cell: string): { text: string } | { fault: string } {
  if (SCIENTIFIC.test(cell)) {
    return { fault: `was rounded to a number by a spreadsheet; ${REENTER_AS_TEXT}` };
  }
  return { text: FORMULA_GUARD.exec(cell)?.[1] ?? cell };
}

/** What a column is known to hold, by its heading or else by its other cells. */
export type IdKind = 'headed-mac' | 'mostly-mac' | 'any';

export function areMacs(cells: string[]): boolean {
  const others = cells.filter((cell) => cell !== '' && !MAC_WITHOUT_ZEROS.test(cell));
  const macs = others.filter((cell) => MAC.test(deviceId.safeParse(idText(cell)).data ?? ''));
  return macs.length > others.length / 2;
}

function lostLeadingZeros(cell: string, kind: IdKind): boolean {
  if (kind === 'headed-mac') return /^[1-9]\d{0,10}$/.test(cell);
  return kind === 'mostly-mac' && MAC_WITHOUT_ZEROS.test(cell);
}

/** A wrong id would be sealed into a certificate, so damage is refused and never repaired. */
export function readId(cell: string, kind: IdKind): { id: string } | { fault: string } {
  const text = idText(cell);
  const refuse = (reason: string) => ({ fault: `${quote(cell)} ${reason}` });

  if (text === '') return { fault: 'is empty; fill it in or delete the row' };
  if (SCIENTIFIC.test(text)) {
    return refuse(`was rounded to a number by a spreadsheet; ${REENTER_AS_TEXT}`);
  }
  if (lostLeadingZeros(cell, kind)) {
    const otherwise = kind === 'mostly-mac' ? `, or write '${cell} if this is the whole id` : '';
    return refuse(
      `looks like a MAC address that lost its leading zeros; ${REENTER_AS_TEXT}${otherwise}`,
    );
  }
  if (isIdHeading(text) || SUMMARY_LABEL.test(text)) {
    return refuse('is a heading or a total, not a device; delete the row');
  }

  const parsed = deviceId.safeParse(text);
  if (!parsed.success && FORMATTED_NUMBER.test(text)) {
    return refuse(`was formatted as a number by a spreadsheet; ${REENTER_AS_TEXT}`);
  }
  if (kind === 'headed-mac' && HEX_AND_SEPARATORS.test(text) && !MAC.test(parsed.data ?? '')) {
    return refuse('is not a MAC address, which has 12 hex digits');
  }
  return parsed.success
    ? { id: parsed.data }
    : refuse(parsed.error.issues[0]?.message ?? 'is not an id');
}
