import { MINUTE_MS } from '@sublet/schemas/durations';
import { parse } from 'cookie';
import type { Request, Response } from 'express';
import { z } from 'zod';
import { API_PREFIX } from '../../platform/http/openapi.ts';
import type { Services } from '../../platform/services.ts';
import { newSecret } from '../secrets.ts';
import { cookieName, cookieOptions } from '../session-cookie.ts';

const COOKIE = 'sublet_sign_on';
const ATTEMPT_LIFETIME_MS = 10 * MINUTE_MS;
/** Keeps the cookie within the 4,096 bytes that a browser stores. */
const MAX_PAGE_LENGTH = 1000;

const attempt = z.strictObject({
  state: z.string(),
  nonce: z.string(),
  verifier: z.string(),
  page: z.string(),
  expiresAtMs: z.number(),
});

/** A sign-on in progress. The browser holds it, sealed, so that any process can finish it. */
export type Attempt = z.infer<typeof attempt>;

/** The whole address of one of the dashboard's pages. Anything else gives the home page. */
export function ownPage(wanted: string, publicUrl: string): string {
  const home = new URL('/', publicUrl).href;
  const url = URL.parse(wanted, home);
  if (!url?.href.startsWith(home) || url.href.length > MAX_PAGE_LENGTH) return home;
  return url.pathname.toLowerCase().startsWith(API_PREFIX) ? home : url.href;
}

export function newAttempt(page: string, now: Date): Attempt {
  return {
    state: newSecret(),
    nonce: newSecret(),
    verifier: newSecret(),
    page,
    expiresAtMs: now.getTime() + ATTEMPT_LIFETIME_MS,
  };
}

export function keepAttempt(response: Response, services: Services, begun: Attempt): void {
  const sealed = services.authority.secrets.seal(JSON.stringify(begun)).toString('base64url');
  const options = { ...cookieOptions(services.config.publicUrl), maxAge: ATTEMPT_LIFETIME_MS };
  response.cookie(cookieName(response.req, COOKIE), sealed, options);
}

export function readAttempt(request: Request, services: Services, now: Date): Attempt | undefined {
  const sealed = parse(request.get('cookie') ?? '')[cookieName(request, COOKIE)] ?? '';
  const text = services.authority.secrets.open(Buffer.from(sealed, 'base64url'));
  try {
    const found = attempt.parse(JSON.parse(text ?? ''));
    return found.expiresAtMs > now.getTime() ? found : undefined;
  } catch {
    return undefined;
  }
}

export function forgetAttempt(response: Response, { config }: Services): void {
  response.clearCookie(cookieName(response.req, COOKIE), cookieOptions(config.publicUrl));
}
