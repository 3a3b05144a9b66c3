import { KeyError } from '@sublet/api/releases/rules/keys';
import { ImageError } from '@sublet/api/releases/rules/refusals';
import { MAX_RELEASE_BYTES, OVERSIZED } from '@sublet/schemas/http/releases';
import { StackError } from '../system/errors.ts';
import { readLimited } from '../system/files.ts';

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
