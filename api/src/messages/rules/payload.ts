import { fieldName, PLAIN_FIELD } from '@sublet/schemas/http/messages';

const MAX_FIELDS = 16;
const DECIMAL = /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

export function textOf(payload: Uint8Array): string | null {
  try {
    return utf8.decode(payload);
  } catch {
    return null;
  }
}

function fieldsOf(text: string): [string, unknown][] {
  if (DECIMAL.test(text)) return [[PLAIN_FIELD, Number(text)]];
  if (!text.startsWith('{')) return [];
  try {
    return Object.entries(JSON.parse(text) as Record<string, unknown>);
  } catch {
    return [];
  }
}

function isChartable(field: [string, unknown]): field is [string, number] {
  const [name, value] = field;
  // The rule for names also keeps out what jsonb cannot hold: NUL, and half a surrogate pair.
  return Number.isFinite(value) && name !== '__proto__' && fieldName.safeParse(name).success;
}

/** A plain number, or the numbers at the top of a JSON object. Null if there are none. */
export function numbersIn(payload: Uint8Array): Record<string, number> | null {
  const fields = fieldsOf(textOf(payload)?.trim() ?? '').filter(isChartable);
  return fields.length > 0 ? Object.fromEntries(fields.slice(0, MAX_FIELDS)) : null;
}
