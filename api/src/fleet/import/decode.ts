import { isUtf8 } from 'node:buffer';
import type { ImportPreview } from '@sublet/schemas/http/device-import';
import iconv from 'iconv-lite';
import { invalidField } from '../../platform/http/problem.ts';

type Encoding = ImportPreview['encoding'];

const SAMPLE_BYTES = 4096;
const SAVE_AS_CSV = 'save the sheet as CSV and send that';

const OTHER_FORMATS = [
  { magic: '504b0304', name: 'an .xlsx or .ods workbook, or a zip archive' },
  { magic: 'd0cf11e0', name: 'an .xls workbook' },
  { magic: '255044462d', name: 'a PDF' },
  { magic: '1f8b', name: 'a gzip archive' },
];

function startsWith(bytes: Buffer, hex: string): boolean {
  return bytes.subarray(0, hex.length / 2).toString('hex') === hex;
}

/** Ids and delimiters are ASCII, which UTF-16 pads with a zero byte on one side. */
function unmarkedUtf16(bytes: Buffer): Encoding | undefined {
  const sample = bytes.subarray(0, SAMPLE_BYTES);
  const zerosAt = (parity: number) =>
    sample.filter((byte, index) => byte === 0 && index % 2 === parity).length;
  const [even, odd] = [zerosAt(0), zerosAt(1)];
  if (Math.max(even, odd) < sample.length / 8) return undefined;
  return odd > even ? 'UTF-16LE' : 'UTF-16BE';
}

function encodingOf(bytes: Buffer): Encoding {
  if (startsWith(bytes, 'fffe')) return 'UTF-16LE';
  if (startsWith(bytes, 'feff')) return 'UTF-16BE';
  if (startsWith(bytes, 'efbbbf')) return 'UTF-8';
  return unmarkedUtf16(bytes) ?? (isUtf8(bytes) ? 'UTF-8' : 'Windows-1252');
}

export function decode(bytes: Buffer): { encoding: Encoding; text: string } {
  if (bytes.length === 0) throw invalidField('file', 'is empty');
  const other = OTHER_FORMATS.find(({ magic }) => startsWith(bytes, magic));
  if (other) throw invalidField('file', `is ${other.name}; ${SAVE_AS_CSV}`);

  const encoding = encodingOf(bytes);
  const text = iconv.decode(bytes, encoding);
  const isCutShort = encoding.startsWith('UTF-16') && bytes.length % 2 === 1;
  if (text.includes('\0') || isCutShort || (encoding === 'UTF-8' && !isUtf8(bytes))) {
    throw invalidField('file', `is not UTF-8, UTF-16 or Windows-1252 text; ${SAVE_AS_CSV}`);
  }
  return { encoding, text };
}
