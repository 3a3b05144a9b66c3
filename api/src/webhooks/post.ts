import { lookup } from 'node:dns';
import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import type { LookupFunction } from 'node:net';
import { isPublicAddress, namesPrivateAddress } from './rules/addresses.ts';

const TIMEOUT_MS = 10_000;
const MAX_ANSWER_BYTES = 1024;

export const NOT_PUBLIC = 'is not a public address, and SUBLET_WEBHOOKS_ALLOW_PRIVATE is not set';

export interface Posting {
  url: string;
  headers: Record<string, string>;
  body: string;
  allowPrivate: boolean;
}

export interface Outcome {
  status: number | null;
  answer: string | null;
  /** Null if the endpoint took it. */
  error: string | null;
  timedOut: boolean;
}

/** The socket connects to what this gives, so a name cannot change between check and use. */
const lookUpPublic: LookupFunction = (hostname, options, done) => {
  lookup(hostname, options, (error, found, family) => {
    if (error) {
      done(error, '');
      return;
    }
    const addresses = typeof found === 'string' ? [found] : found.map(({ address }) => address);
    const refused = addresses.find((address) => !isPublicAddress(address));
    if (refused === undefined) done(null, found, family);
    else done(new Error(`${hostname} resolves to ${refused}, which ${NOT_PUBLIC}.`), '');
  });
};

async function send(posting: Posting, signal: AbortSignal): Promise<IncomingMessage> {
  const { headers, body, allowPrivate } = posting;
  const url = new URL(posting.url);
  // An address in the URL is never looked up.
  if (!allowPrivate && namesPrivateAddress(url)) throw new Error(`${url.hostname} ${NOT_PUBLIC}.`);

  const request = (url.protocol === 'https:' ? https : http).request(url, {
    method: 'POST',
    headers: { ...headers, 'content-type': 'application/json', 'user-agent': 'Sublet' },
    // A connection of its own: a pooled one would skip the lookup.
    agent: false,
    lookup: allowPrivate ? undefined : lookUpPublic,
    signal,
  });
  // A later fault ends the answer's stream, and is met there.
  request.on('error', () => undefined);
  // Node answers an unasked-for upgrade by closing the request, with no error.
  const closed = once(request, 'close').then(() => {
    throw new Error('The connection closed without an answer.');
  });
  const [response] = (await Promise.race([once(request.end(body), 'response'), closed])) as [
    IncomingMessage,
  ];
  return response;
}

function printable(text: string): string {
  return text.replaceAll(/\p{Cc}+/gu, ' ').trim();
}

async function readStart(response: IncomingMessage): Promise<string> {
  let start = Buffer.alloc(0);
  try {
    for await (const chunk of response as AsyncIterable<Buffer>) {
      start = Buffer.concat([start, chunk]);
      if (start.length >= MAX_ANSWER_BYTES) break;
    }
  } catch {
    // The status has decided the outcome already.
  }
  return printable(start.subarray(0, MAX_ANSWER_BYTES).toString());
}

function faultOf(status: number): string | null {
  if (status >= 200 && status < 300) return null;
  const isRedirect = status >= 300 && status < 400;
  return `The endpoint answered ${status}.${isRedirect ? ' Redirects are not followed.' : ''}`;
}

function reasonOf(error: unknown): string {
  // A name with several addresses fails once for each.
  if (error instanceof AggregateError) return reasonOf(error.errors[0]);
  return error instanceof Error ? printable(error.message) : 'The request failed.';
}

/** One request, within one time limit from lookup to last byte. It never throws. */
export async function post(posting: Posting): Promise<Outcome> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const response = await send(posting, signal);
    const status = response.statusCode ?? 0;
    const answer = await readStart(response);
    return { status, answer, error: faultOf(status), timedOut: signal.aborted };
  } catch (error) {
    const reason = signal.aborted ? `No answer within ${TIMEOUT_MS / 1000} s.` : reasonOf(error);
    return { status: null, answer: null, error: reason, timedOut: signal.aborted };
  }
}
