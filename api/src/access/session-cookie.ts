import { parse } from 'cookie';
import type { CookieOptions, Request, Response } from 'express';

/** Browsers share cookies between ports, so the name keeps two stacks on one host apart. */
export function cookieName(request: Request, name = 'sublet_session'): string {
  const port = /:(\d{1,5})$/.exec(request.get('host') ?? '')?.[1];
  return port === undefined ? name : `${name}_${port}`;
}

export function cookieOptions(publicUrl: string): CookieOptions {
  return { httpOnly: true, sameSite: 'lax', secure: publicUrl.startsWith('https:'), path: '/' };
}

export function readSessionCookie(request: Request): string | undefined {
  return parse(request.get('cookie') ?? '')[cookieName(request)];
}

export function setSessionCookie(
  response: Response,
  publicUrl: string,
  { secret, expiresAt }: { secret: string; expiresAt: Date },
): void {
  const options = { ...cookieOptions(publicUrl), expires: expiresAt };
  response.cookie(cookieName(response.req), secret, options);
}

export function clearSessionCookie(response: Response, publicUrl: string): void {
  response.clearCookie(cookieName(response.req), cookieOptions(publicUrl));
}
