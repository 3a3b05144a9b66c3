import { STATUS_CODES } from 'node:http';
import type { FieldError } from '@sublet/schemas/http/common';
import type { ErrorRequestHandler } from 'express';
import type { z } from 'zod';
import { READ_ONLY } from '../database-link.ts';
import { isDatabaseUnavailable, sqlStateOf } from '../database.ts';
import { noteRequest, REQUEST_ID_HEADER } from './request-log.ts';

const MAX_LISTED_ERRORS = 100;
const RETRY_AFTER_SECONDS = 5;

/** A refusal, sent as an RFC 9457 problem. Throwing one rolls back the request's transaction. */
export class Problem extends Error {
  readonly status: number;
  readonly errors: FieldError[] | undefined;

  constructor(status: number, detail: string, errors?: FieldError[]) {
    super(detail);
    this.status = status;
    this.errors = errors?.slice(0, MAX_LISTED_ERRORS);
  }
}

export function notFound(kind: string, id: string): Problem {
  return new Problem(404, `There is no ${kind} "${id}".`);
}

export function invalidField(field: string, message: string): Problem {
  return new Problem(422, `${field}: ${message}`, [{ field, message }]);
}

export function conflict(field: string, message: string): Problem {
  return new Problem(409, `${field}: ${message}`, [{ field, message }]);
}

function fieldErrorsOf(issue: z.core.$ZodIssue): FieldError[] {
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => ({
      field: [...issue.path, key].join('.'),
      message: 'is not a known field',
    }));
  }
  return [{ field: issue.path.join('.') || 'body', message: issue.message }];
}

export function parseInput<Schema extends z.ZodType>(schema: Schema, input: unknown) {
  const parsed = schema.safeParse(input, {
    error: (issue) => (issue.input === undefined ? 'is required' : undefined),
  });
  if (parsed.success) return parsed.data;

  const errors = parsed.error.issues.flatMap(fieldErrorsOf);
  const summary = errors.slice(0, 3).map(({ field, message }) => `${field}: ${message}`);
  throw new Problem(422, summary.join('; '), errors);
}

/** Express and its body parsers mark the client's faults with a status. */
function fromExpress(error: unknown): Problem | undefined {
  if (!(error instanceof Error && 'status' in error)) return undefined;
  if (typeof error.status !== 'number' || error.status >= 500) return undefined;

  if ('limit' in error) {
    return new Problem(413, `The body is over this route's limit of ${String(error.limit)} bytes.`);
  }
  // The parser's own message quotes the body, which may hold a password.
  if (error instanceof SyntaxError) return new Problem(400, 'The body is not a valid JSON object.');
  return new Problem(error.status, error.message);
}

function asFailure(error: unknown): Problem {
  if (sqlStateOf(error) === READ_ONLY) {
    return new Problem(503, 'The database is read-only. Try again shortly.');
  }
  return isDatabaseUnavailable(error)
    ? new Problem(503, 'The database is not available. Try again shortly.')
    : new Problem(500, "The request failed. The cause is in the server's log.");
}

export const answerWithProblem: ErrorRequestHandler = (
  error: unknown,
  _request,
  response,
  // eslint-disable-next-line @typescript-eslint/no-unused-vars -- Express counts the parameters
  _next,
) => {
  const refusal = error instanceof Problem ? error : fromExpress(error);
  if (!refusal) noteRequest(response, { error });
  if (response.headersSent) {
    // So that the client cannot take a part for the whole.
    response.destroy();
    return;
  }

  const { status, message, errors } = refusal ?? asFailure(error);
  if (status === 401) response.set('WWW-Authenticate', 'Bearer');
  if (status === 503) response.set('Retry-After', String(RETRY_AFTER_SECONDS));
  response.removeHeader('Content-Disposition');
  response.status(status).type('application/problem+json');
  response.json({
    type: 'about:blank',
    title: STATUS_CODES[status],
    status,
    detail: message,
    errors,
    requestId: status >= 500 ? response.get(REQUEST_ID_HEADER) : undefined,
  });
};
