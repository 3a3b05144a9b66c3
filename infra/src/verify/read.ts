import { gunzipSync } from 'node:zlib';
import { parseEvidence, UnreadableEvidence } from '@sublet/api/evidence/rules/parse';
import { type Evidence, MAX_EVIDENCE_BYTES } from '@sublet/schemas/evidence';
import { errorCode, StackError } from '../system/errors.ts';
import { readLimited } from '../system/files.ts';

const TOO_LARGE = `It is over the limit of ${MAX_EVIDENCE_BYTES / 1e6} MB for an evidence file.`;
const GET_IT = "Download the evidence file from the invoice's page.";

const OTHER_FORMATS = [
  { magic: '%PDF-', refusal: `This is a PDF. ${GET_IT}` },
  { magic: 'PK\x03\x04', refusal: 'This is a zip archive. Unpack it first.' },
];

function startsWith(bytes: Buffer, magic: string): boolean {
  return bytes.toString('latin1', 0, magic.length) === magic;
}

function unpacked(bytes: Buffer): Buffer {
  if (!startsWith(bytes, '\x1f\x8b')) return bytes;
  try {
    return gunzipSync(bytes, { maxOutputLength: MAX_EVIDENCE_BYTES });
  } catch (error) {
    const isTooLarge = errorCode(error) === 'ERR_BUFFER_TOO_LARGE';
    throw new UnreadableEvidence(isTooLarge ? TOO_LARGE : 'Its gzip is damaged or cut short.');
  }
}

/** JSON begins with an ASCII character, which UTF-16 pads with a zero byte on one side. */
function encodingOf(bytes: Buffer): string {
  if (startsWith(bytes, '\xff\xfe') || bytes[1] === 0) return 'utf-16le';
  if (startsWith(bytes, '\xfe\xff') || bytes[0] === 0) return 'utf-16be';
  return 'utf-8';
}

/** Drops a byte order mark. Fatal, as a replaced letter would be reported as tampering. */
export function decodeText(bytes: Buffer): string {
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch {
    throw new UnreadableEvidence(`It is not whole text in UTF-8 or UTF-16. ${GET_IT}`);
  }
}

function textIn(bytes: Buffer): string {
  const other = OTHER_FORMATS.find(({ magic }) => startsWith(bytes, magic));
  if (other) throw new UnreadableEvidence(other.refusal);
  const text = decodeText(bytes);
  if (text.trim() === '') throw new UnreadableEvidence(`It is empty. ${GET_IT}`);
  return text;
}

/** Rejects with a `StackError` that names the file and the cause. */
export async function readEvidence(file: string): Promise<Evidence> {
  const bytes = await readLimited(file, MAX_EVIDENCE_BYTES, TOO_LARGE);
  try {
    return parseEvidence(textIn(unpacked(bytes)));
  } catch (error) {
    throw error instanceof UnreadableEvidence ? new StackError(`${file}: ${error.message}`) : error;
  }
}
