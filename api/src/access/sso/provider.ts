import { MINUTE_MS } from '@sublet/schemas/durations';
import * as client from 'openid-client';
import type { OidcSettings } from '../../platform/oidc-settings.ts';
import type { Attempt } from './attempt.ts';
import { type Identity, identityOf } from './identity.ts';
import { SignOnRefusal } from './refusal.ts';

const TIMEOUT_SECONDS = 10;
const REDISCOVER_AFTER_MS = 5 * MINUTE_MS;

/** Only a cache, filled at the first sign-on: starting the API asks the provider nothing. */
const discovered = new WeakMap<
  OidcSettings,
  { provider: Promise<client.Configuration>; atMs: number }
>();

/** HTTP Basic is the standard's default, but not every provider takes it. */
function clientAuthentication(secret: string): client.ClientAuth {
  return (server, ...request) => {
    const takesBasic =
      server.token_endpoint_auth_methods_supported?.includes('client_secret_basic');
    const method = takesBasic === false ? client.ClientSecretPost : client.ClientSecretBasic;
    method(secret)(server, ...request);
  };
}

async function discover({ issuer, clientId, clientSecret }: OidcSettings) {
  const url = new URL(issuer);
  // By default the library trusts TLS alone, and does not check an ID token's signature.
  const execute = [client.enableNonRepudiationChecks];
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- the settings allow it on loopback only
  if (url.protocol === 'http:') execute.push(client.allowInsecureRequests);

  const options = { execute, timeout: TIMEOUT_SECONDS };
  try {
    return await client.discovery(url, clientId, {}, clientAuthentication(clientSecret), options);
  } catch (error) {
    throw new SignOnRefusal('provider_unavailable', error);
  }
}

function providerOf(settings: OidcSettings): Promise<client.Configuration> {
  const known = discovered.get(settings);
  if (known && Date.now() - known.atMs < REDISCOVER_AFTER_MS) return known.provider;

  const provider = discover(settings);
  discovered.set(settings, { provider, atMs: Date.now() });
  provider.catch(() => discovered.delete(settings));
  return provider;
}

export async function authorizationUrl(settings: OidcSettings, attempt: Attempt, callback: URL) {
  return client.buildAuthorizationUrl(await providerOf(settings), {
    redirect_uri: callback.href,
    scope: settings.scopes,
    state: attempt.state,
    nonce: attempt.nonce,
    code_challenge: await client.calculatePKCECodeChallenge(attempt.verifier),
    code_challenge_method: 'S256',
  });
}

function refusalFor(error: unknown): SignOnRefusal {
  if (error instanceof client.AuthorizationResponseError && error.error === 'access_denied') {
    return new SignOnRefusal('denied');
  }
  const isUnreachable =
    (error instanceof TypeError && error.message === 'fetch failed') ||
    (error instanceof client.ClientError && error.code === 'OAUTH_TIMEOUT');
  return new SignOnRefusal(isUnreachable ? 'provider_unavailable' : 'provider_error', error);
}

/** Trades the code in the provider's answer for an identity. The provider's tokens are not kept. */
export async function identify(
  settings: OidcSettings,
  attempt: Attempt,
  answer: URL,
): Promise<Identity> {
  const provider = await providerOf(settings);
  try {
    const tokens = await client.authorizationCodeGrant(provider, answer, {
      expectedState: attempt.state,
      expectedNonce: attempt.nonce,
      pkceCodeVerifier: attempt.verifier,
    });
    const idToken = tokens.claims();
    if (!idToken) throw new Error('The provider sent no ID token');

    // Providers differ in which claims they put in the ID token.
    const needed = ['email_verified', ...(settings.groupsByRole ? [settings.groupsClaim] : [])];
    const lacksClaims = needed.some((claim) => idToken[claim] === undefined);
    const userInfo =
      lacksClaims && provider.serverMetadata().userinfo_endpoint
        ? await client.fetchUserInfo(provider, tokens.access_token, idToken.sub)
        : {};
    return identityOf(idToken, userInfo, settings.groupsClaim);
  } catch (error) {
    throw refusalFor(error);
  }
}

/** For the log. The library's errors also carry whole responses, which may hold tokens. */
export function describeFault(error: unknown): string {
  if (!(error instanceof Error)) return '';
  const code = 'error' in error && typeof error.error === 'string' ? ` (${error.error})` : '';
  const deeper = describeFault(error.cause);
  return `${error.message}${code}${deeper && `: ${deeper}`}`.slice(0, 500);
}
