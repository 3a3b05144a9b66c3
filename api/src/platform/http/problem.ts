import { STATUS_CODES } from 'node:http';
import type { FieldError } from '@sublet/schemas/http/common';
import type { ErrorRequestHandler } from 'express';
import type { Logger } from 'pino';
import type { z } from 'zod';
import { isDatabaseUnavailable } from '../database.ts';

const MAX_LISTED_ERRORS = 100;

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

export function answerWithProblem(log: Logger): ErrorRequestHandler {
  function asProblem(error: unknown): Problem {
    const refusal = error instanceof Problem ? error : fromExpress(error);
    if (refusal) return refusal;

    log.error({ err: error }, 'A request failed');
    return isDatabaseUnavailable(error)
      ? new Problem(503, 'The database is not available. Try again shortly.')
      : new Problem(500, "The request failed. The cause is in the server's log.");
  }

  return (error: unknown, _request, response, next) => {
    if (response.headersSent) {
      next(error);
      return;
    }
    const { status, message, errors } = asProblem(error);
    if (status === 401) response.set('WWW-Authenticate', 'Bearer');
    response.removeHeader('Content-Disposition');
    response.status(status).type('application/problem+json');
    response.json({
      type: 'about:blank',
      title: STATUS_CODES[status],
      status,
      detail: message,
      errors,
    });
  };
}
