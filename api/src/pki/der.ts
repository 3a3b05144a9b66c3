/**
 * The few DER forms that differ from one certificate or revocation to the next. The ASN.1 library
 * encodes the rest, once: left to it, a certificate costs three times as much as its key.
 */

export const INTEGER = 0x02;
export const BIT_STRING = 0x03;
export const UTF8_STRING = 0x0c;
export const SEQUENCE = 0x30;
export const SET = 0x31;

const UTC_TIME = 0x17;
const GENERALIZED_TIME = 0x18;
const EXPLICIT_FIELD = 0xa0;
const FIRST_YEAR_WITH_FOUR_DIGITS = 2050;

function encodeLength(length: number): number[] {
  if (length < 0x80) return [length];
  const bytes: number[] = [];
  for (let rest = length; rest > 0; rest >>>= 8) bytes.unshift(rest & 0xff);
  return [0x80 | bytes.length, ...bytes];
}

export function element(tag: number, ...parts: Buffer[]): Buffer {
  const content = Buffer.concat(parts);
  return Buffer.concat([Buffer.of(tag, ...encodeLength(content.length)), content]);
}

/** `[number] EXPLICIT`, as ASN.1 writes it. */
export function numberedField(number: number, content: Buffer): Buffer {
  return element(EXPLICIT_FIELD + number, content);
}

export function encodeTime(time: Date): Buffer {
  const text = time.toISOString().replace(/[-:T]|\.\d+/g, '');
  return time.getUTCFullYear() < FIRST_YEAR_WITH_FOUR_DIGITS
    ? element(UTC_TIME, Buffer.from(text.slice(2)))
    : element(GENERALIZED_TIME, Buffer.from(text));
}
