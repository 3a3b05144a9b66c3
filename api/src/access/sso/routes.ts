import {
  signInMethods,
  signInMethodsQuery,
  signOnAnswer,
  signOnStart,
} from '@sublet/schemas/http/access';
import type { Response } from 'express';
import type { Config } from '../../platform/config.ts';
import { API_PREFIX } from '../../platform/http/openapi.ts';
import { Problem } from '../../platform/http/problem.ts';
import { route } from '../../platform/http/route.ts';
import type { Services } from '../../platform/services.ts';
import { whoUsesPasswords } from '../password-policy.ts';
import { setSessionCookie } from '../session-cookie.ts';
import { admit } from './admit.ts';
import { forgetAttempt, keepAttempt, newAttempt, ownPage, readAttempt } from './attempt.ts';
import { authorizationUrl, describeFault, identify } from './provider.ts';
import { explainFailure, SignOnRefusal } from './refusal.ts';

const START_PATH = '/session/oidc/start';
const CALLBACK_PATH = '/session/oidc/callback';

const publicRead = { tag: 'Account', method: 'get', permission: 'public' } as const;

/** Always from the public URL, never from a header that the client chose. */
function addressOf(path: string, { publicUrl }: Config): URL {
  return new URL(API_PREFIX + path, publicUrl);
}

function requireSettings({ oidc }: Config) {
  if (!oidc) throw new Problem(404, 'Single sign-on is not set up on this server.');
  return oidc;
}

/** Sends the browser where `step` says, or to the sign-in page with the reason for a refusal. */
async function redirect(response: Response, services: Services, step: () => Promise<string>) {
  try {
    response.location(await step());
  } catch (error) {
    if (!(error instanceof SignOnRefusal)) throw error;
    const { reason, cause } = error;
    if (cause) services.log.warn({ reason, fault: describeFault(cause) }, 'Single sign-on failed');
    response.location(new URL(`/sign-in?failure=${reason}`, services.config.publicUrl).href);
  }
}

const getSignInMethods = route({
  ...publicRead,
  name: 'getSignInMethods',
  summary: 'See how people sign in here',
  path: '/session/methods',
  query: signInMethodsQuery,
  answer: signInMethods,
  handle: ({ query, services: { config } }) =>
    Promise.resolve({
      passwords: whoUsesPasswords(config),
      singleSignOn: config.oidc
        ? { name: config.oidc.name, startUrl: addressOf(START_PATH, config).href }
        : null,
      failure: explainFailure(query.failure),
    }),
});

const startSignOn = route({
  ...publicRead,
  name: 'startSingleSignOn',
  summary: 'Send a browser to the identity provider',
  path: START_PATH,
  query: signOnStart,
  status: 303,
  async handle({ query, now, services, response }) {
    const { config } = services;
    const settings = requireSettings(config);
    await redirect(response, services, async () => {
      const attempt = newAttempt(ownPage(query.returnTo ?? '/', config.publicUrl), now);
      const url = await authorizationUrl(settings, attempt, addressOf(CALLBACK_PATH, config));
      keepAttempt(response, services, attempt);
      return url.href;
    });
  },
});

const finishSignOn = route({
  ...publicRead,
  name: 'finishSingleSignOn',
  summary: 'Take a browser back from the identity provider',
  description: 'Sets the session cookie, or leads to `/sign-in?failure=REASON`.',
  path: CALLBACK_PATH,
  query: signOnAnswer,
  status: 303,
  async handle({ query, db, now, services, request, response }) {
    const { config } = services;
    const settings = requireSettings(config);
    await redirect(response, services, async () => {
      const attempt = readAttempt(request, services, now);
      if (!attempt || attempt.state !== query.state) throw new SignOnRefusal('attempt_expired');
      forgetAttempt(response, services);

      const answer = addressOf(CALLBACK_PATH, config);
      answer.search = new URL(request.originalUrl, answer).search;
      const identity = await identify(settings, attempt, answer);
      const session = await admit(db, { identity, settings, address: request.ip, now });
      setSessionCookie(response, config.publicUrl, session);
      return attempt.page;
    });
  },
});

export const signOnRoutes = [getSignInMethods, startSignOn, finishSignOn];
