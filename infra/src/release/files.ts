import { readFile, stat } from 'node:fs/promises';
import { KeyError } from '@sublet/api/releases/rules/keys';
import { ImageError } from '@sublet/api/releases/rules/refusals';
import { MAX_RELEASE_BYTES, OVERSIZED } from '@sublet/schemas/http/releases';
import { errorCode, errorMessage, StackError } from '../system/errors.ts';

export async function readLimited(file: string, limitBytes: number, tooLarge: string) {
  try {
    const found = await stat(file);
    if (!found.isFile()) throw new Error('This is not a file.');
    if (found.size > limitBytes) throw new Error(tooLarge);
    return await readFile(file);
  } catch (error) {
    const reason = errorCode(error) === 'ENOENT' ? 'There is no such file.' : errorMessage(error);
    throw new StackError(`${file}: ${reason}`);
  }
}

/** Puts the file's name before a refusal of its content. */
export function aboutFile<Result>(file: string, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    const isRefusal = error instanceof ImageError || error instanceof KeyError;
    throw isRefusal ? new StackError(`${file}: ${error.message}`) : error;
  }
}

export function readImageFile(file: string): Promise<Buffer> {
  return readLimited(file, MAX_RELEASE_BYTES, OVERSIZED);
}
