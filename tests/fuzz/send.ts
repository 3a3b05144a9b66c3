import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { text } from 'node:stream/consumers';
import type { RawRequest } from './requests.ts';

const TIMEOUT_MS = 60_000;

/** Unlike `fetch`, it sends the path as it is, puts a body on any method and follows no redirect. */
export async function send(apiUrl: string, token: string, raw: RawRequest) {
  const sent = request(apiUrl, {
    method: raw.method,
    path: `/api/v1${raw.path}`,
    headers: {
      ...raw.headers,
      authorization: `Bearer ${token}`,
      'content-length': raw.body.length,
    },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  // A fault after the answer has begun also ends its stream, and is met there.
  sent.on('error', () => undefined);
  const [response] = (await once(sent.end(raw.body), 'response')) as [IncomingMessage];

  const isEndless = response.headers['content-type']?.startsWith('text/event-stream');
  if (isEndless) response.destroy();
  return { status: response.statusCode ?? 0, text: isEndless ? '' : await text(response) };
}
