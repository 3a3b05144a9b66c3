/** A failure whose message tells the user what to do. It is printed without a stack trace. */
export class StackError extends Error {
  override name = 'StackError';
}

export function errorCode(error: unknown): unknown {
  return error instanceof Error && 'code' in error ? error.code : undefined;
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
