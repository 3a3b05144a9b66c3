import createClient from 'openapi-fetch';
import type { components, paths } from './generated.ts';

export const API_PREFIX = '/api/v1';

export type Schemas = components['schemas'];
export type FieldError = NonNullable<Schemas['Problem']['errors']>[number];

export type Body<
  Path extends keyof paths,
  Method extends keyof paths[Path],
> = paths[Path][Method] extends { requestBody: { content: { 'application/json': infer Json } } }
  ? Json
  : never;

export const api = createClient<paths>({ baseUrl: API_PREFIX });

/** A refusal from the API. The status is 0 when the server could not be reached. */
export class ApiError extends Error {
  readonly status: number;
  readonly errors: FieldError[];

  constructor(status: number, detail: string, errors: FieldError[] = []) {
    super(detail);
    this.status = status;
    this.errors = errors;
  }
}

/** The server's trouble rather than the request's, so the same call may work later. */
export function isOutage(error: unknown): boolean {
  return error instanceof ApiError && (error.status === 0 || error.status >= 500);
}

export function hasStatus(error: unknown, status: number): boolean {
  return error instanceof ApiError && error.status === status;
}

interface Outcome<Body> {
  data?: Body;
  error?: Schemas['Problem'];
  response: Response;
}

/** The body of a call's answer, or an `ApiError`. */
export async function unwrap<Body>(call: Promise<Outcome<Body>>): Promise<Body> {
  const { data, error, response } = await call.catch(() => {
    throw new ApiError(0, 'The server cannot be reached. Check your connection and try again.');
  });
  if (response.ok) return data as Body;

  // A proxy's error page is not a problem document.
  const detail = error?.detail ?? `The server answered with status ${response.status}.`;
  throw new ApiError(response.status, detail, error?.errors);
}
