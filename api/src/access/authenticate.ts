import type { Authenticate } from '../platform/http/actor.ts';
import { requireSameOrigin } from './same-origin.ts';
import { readSessionCookie } from './session-cookie.ts';
import { actorOfSession } from './sessions.ts';
import { actorOfToken } from './tokens.ts';

const SAFE_METHODS = ['GET', 'HEAD'];

export const authenticate: Authenticate = async (request, { db, config }) => {
  const now = new Date();

  // Other schemes are left alone: they belong to a proxy in front of Sublet.
  const bearer = /^Bearer\b(.*)$/i.exec(request.get('authorization') ?? '')?.[1];
  if (bearer !== undefined) return actorOfToken(db, bearer.trim(), now);

  const secret = readSessionCookie(request);
  if (secret === undefined) return undefined;

  const actor = await actorOfSession(db, secret, now);
  if (actor && !SAFE_METHODS.includes(request.method)) requireSameOrigin(request, config.publicUrl);
  return actor;
};
