import { randomUUID } from 'node:crypto';
import type { RequestHandler, Response } from 'express';
import type { Logger } from 'pino';
import type { Actor } from './actor.ts';

export const REQUEST_ID_HEADER = 'X-Request-Id';
/** The custom of proxies, for a client that left before its answer. */
const CLIENT_LEFT = 499;

/** What those who handle a request add to its line. */
interface Notes {
  /** A pattern, never the path: a path holds whatever the caller wrote. */
  route?: string;
  actor?: Actor | undefined;
  error?: unknown;
  /** Probes and files, which are logged only for debugging. */
  isRoutine?: boolean;
  /** Its length is the caller's choice, and so no measure of speed. */
  isEndless?: boolean;
}

export interface ServedRequest {
  method: string;
  route: string;
  status: number;
  /** `undefined` for a stream that stays open. */
  seconds: number | undefined;
}

const notesOf = new WeakMap<Response, Notes>();

export function noteRequest(response: Response, notes: Notes): void {
  notesOf.set(response, { ...notesOf.get(response), ...notes });
}

function levelOf(status: number, { isRoutine, error }: Notes) {
  if (status === 503) return isRoutine ? 'debug' : 'warn';
  if (status >= 500 || error !== undefined) return 'error';
  return isRoutine ? 'debug' : 'info';
}

/** Gives each request an id, and one line when it ends. */
export function logRequests(
  log: Logger,
  onServed: (served: ServedRequest) => void,
): RequestHandler {
  return (request, response, next) => {
    const requestId = randomUUID();
    const startedAtMs = performance.now();
    const { method, ip } = request;
    response.set(REQUEST_ID_HEADER, requestId);

    response.once('close', () => {
      const notes = notesOf.get(response) ?? {};
      const { route = 'unknown', actor, error } = notes;
      const status = response.headersSent ? response.statusCode : CLIENT_LEFT;
      const elapsedMs = performance.now() - startedAtMs;
      const line = {
        requestId,
        method,
        route,
        status,
        durationMs: Math.round(elapsedMs * 10) / 10,
        address: ip,
        actor: actor && {
          user: actor.userId,
          role: actor.role,
          tenant: actor.tenantId ?? undefined,
          via: actor.credential.kind,
        },
        err: error,
      };
      log[levelOf(status, notes)](line, 'Request');
      onServed({ method, route, status, seconds: notes.isEndless ? undefined : elapsedMs / 1000 });
    });
    next();
  };
}
