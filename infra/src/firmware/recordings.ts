// Brings recordings from a user's files to a virtual device's folder.
import { readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { writeAtomically } from '@sublet/api/pki/files';
import { Problem } from '@sublet/api/platform/http/problem';
import { errorCode, errorMessage, StackError } from '../system/errors.ts';
import { parseRecording, type Recording } from './recording-csv.ts';

export type { Recording };

export interface RecordingFile {
  name: string;
  file: string;
}

/** A device has 16 sensors at most, and one is its thermometer. */
export const MAX_RECORDINGS = 15;
const MAX_FILE_MIB = 16;

/** As in firmware/ports/linux/recordings.c. */
const FIELD_BYTES = 36;
const GAP = -(2 ** 31);

async function readSmallFile(file: string): Promise<Buffer> {
  const found = await stat(file);
  if (!found.isFile()) throw new StackError('It is not a file.');
  if (found.size > MAX_FILE_MIB * 1024 * 1024) {
    throw new StackError(`It is over the limit of ${MAX_FILE_MIB} MiB.`);
  }
  return readFile(file);
}

export async function loadRecording({ name, file }: RecordingFile): Promise<Recording> {
  try {
    return await parseRecording(name, await readSmallFile(file));
  } catch (error) {
    const code = errorCode(error);
    if (code === 'ENOENT') throw new StackError(`There is no file ${file}.`);
    if (!(error instanceof StackError || error instanceof Problem || code)) throw error;
    const cause = errorMessage(error).replace(/^file: (.*)/, 'It $1.');
    throw new StackError(`${file} cannot be the sensor ${name}. ${cause}`);
  }
}

function pack({ name, unit, lengthMs, rows }: Recording): Buffer {
  const labels = Buffer.alloc(2 * FIELD_BYTES);
  labels.write(name, 0, FIELD_BYTES - 1, 'ascii');
  labels.write(unit, FIELD_BYTES, FIELD_BYTES - 1, 'ascii');
  const cells = rows.flatMap(({ atMs, thousandths }) => [atMs, thousandths ?? GAP]);
  const words = Int32Array.from([lengthMs, rows.length, ...cells]);
  return Buffer.concat([labels, Buffer.from(words.buffer)]);
}

/** Replaces whatever the folder had. */
export async function installRecordings(dir: string, recordings: Recording[]): Promise<void> {
  const path = join(dir, 'recordings');
  if (recordings.length === 0) await rm(path, { force: true });
  else await writeAtomically(path, Buffer.concat(recordings.map(pack)), 0o600);
}
