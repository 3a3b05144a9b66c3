import { readFile, stat } from 'node:fs/promises';
import { errorCode, errorMessage, StackError } from './errors.ts';

/** Reads a file that the user named. One over the limit is refused unread, with `tooLarge`. */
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
