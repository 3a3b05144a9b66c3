import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { MINUTE_MS } from '@sublet/schemas/durations';
import { problem } from '@sublet/schemas/http/common';
import { z } from 'zod';
import { errorMessage, StackError } from './errors.ts';

const REQUEST_TIMEOUT_MS = 2 * MINUTE_MS;

const access = z.object({ url: z.string(), mqttUrl: z.string(), token: z.string() });
export type Access = z.infer<typeof access>;

export async function readAccess(dataDir: string): Promise<Access> {
  const path = join(dataDir, 'access.json');
  try {
    return access.parse(JSON.parse(await readFile(path, 'utf8')));
  } catch {
    // The parser's message could quote the token.
    throw new StackError(
      `Cannot read ${path}. Is Sublet running on that folder? Name another with --data-dir or SUBLET_DATA_DIR.`,
    );
  }
}

export class ApiRefusal extends StackError {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

type Body = string | Uint8Array | AsyncIterable<Uint8Array>;

export type ApiClient = ReturnType<typeof createApiClient>;

/** Answers are `unknown`: the caller parses them with the route's schema. */
export function createApiClient({ url, token }: Pick<Access, 'url' | 'token'>) {
  async function request(method: string, path: string, type: string, body?: Body) {
    const response = await fetch(new URL(`/api/v1${path}`, url), {
      method,
      headers: { Authorization: `Bearer ${token}`, 'Content-Type': type },
      body,
      duplex: 'half',
      signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
    }).catch((error: unknown) => {
      const reason = errorMessage((error as Error).cause ?? error);
      throw new StackError(`Cannot reach Sublet at ${url}: ${reason}`);
    });

    if (response.ok) return response;
    const answer: unknown = await response.json().catch(() => undefined);
    const detail = problem.safeParse(answer).data?.detail ?? response.statusText;
    throw new ApiRefusal(response.status, `${method} ${path} gave ${response.status}: ${detail}`);
  }

  async function send(...args: Parameters<typeof request>): Promise<unknown> {
    return (await request(...args)).json().catch(() => undefined);
  }

  return {
    getBytes: async (path: string) =>
      new Uint8Array(await (await request('GET', path, 'application/json')).arrayBuffer()),
    get: (path: string, query: Record<string, string> = {}) =>
      send('GET', `${path}?${new URLSearchParams(query).toString()}`, 'application/json'),
    post: (path: string, body: object = {}) =>
      send('POST', path, 'application/json', JSON.stringify(body)),
    put: (path: string, body: object) =>
      send('PUT', path, 'application/json', JSON.stringify(body)),
    postModule: (path: string, wasm: Uint8Array) => send('POST', path, 'application/wasm', wasm),
    postBytes: (path: string, bytes: Body) => send('POST', path, 'application/octet-stream', bytes),
    postCsv: (path: string, csv: string) => send('POST', path, 'text/csv', csv),
  };
}
