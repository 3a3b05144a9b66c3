import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { freePort, LOOPBACK } from '@sublet/infra/system/ports';
import Provider from 'oidc-provider';

const CLIENT_ID = 'sublet';
const LIFETIME_SECONDS = 600;

// The library's own pages load a font from another host.
const LOGIN_PAGE = `<!doctype html><title>Test provider</title>
<form><label>Account <input name="account"></label> <button>Continue</button></form>`;

export type IdentityProvider = Awaited<ReturnType<typeof startIdentityProvider>>;

/** A real OpenID provider on loopback. Its login page asks only for an account's name. */
export async function startIdentityProvider() {
  const port = await freePort();
  const issuer = `http://${LOOPBACK}:${port}`;
  const clientSecret = randomUUID();
  const key = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey;
  const accounts = new Map<string, object>();
  const server = createServer();

  async function logIn(provider: Provider, request: IncomingMessage, response: ServerResponse) {
    const query = new URL(request.url ?? '', issuer).searchParams;
    const accountId = query.get('account');
    if (accountId === null) {
      response.setHeader('Content-Type', 'text/html').end(LOGIN_PAGE);
    } else if (accounts.has(accountId)) {
      const grant = new provider.Grant({ accountId, clientId: CLIENT_ID });
      grant.addOIDCScope('openid email profile');
      const result = { login: { accountId }, consent: { grantId: await grant.save() } };
      await provider.interactionFinished(request, response, result);
    } else {
      await provider.interactionFinished(request, response, { error: 'access_denied' });
    }
  }

  function register(subletUrl: string): void {
    const provider = new Provider(issuer, {
      clients: [
        {
          client_id: CLIENT_ID,
          client_secret: clientSecret,
          redirect_uris: [`${subletUrl}/api/v1/session/oidc/callback`],
        },
      ],
      claims: { email: ['email', 'email_verified'], profile: ['name', 'groups'] },
      findAccount: (_context, sub) => ({
        accountId: sub,
        claims: () => ({ ...accounts.get(sub), sub }),
      }),
      pkce: { required: () => true },
      jwks: { keys: [key.export({ format: 'jwk' })] },
      cookies: { keys: [randomUUID()] },
      features: { devInteractions: { enabled: false } },
      ttl: Object.fromEntries(
        ['AccessToken', 'Grant', 'IdToken', 'Interaction', 'Session'].map((kind) => [
          kind,
          LIFETIME_SECONDS,
        ]),
      ),
      renderError(context, { error }) {
        context.body = error;
      },
    });
    const serve = provider.callback();
    server.on('request', (request, response) => {
      if (request.url?.startsWith('/interaction/')) void logIn(provider, request, response);
      else void serve(request, response);
    });
  }

  async function start(): Promise<void> {
    await once(server.listen(port, LOOPBACK), 'listening');
  }

  await start();
  return {
    issuer,
    /** Each account's claims, by its subject. */
    accounts,
    settings: {
      SUBLET_OIDC_ISSUER: issuer,
      SUBLET_OIDC_CLIENT_ID: CLIENT_ID,
      SUBLET_OIDC_CLIENT_SECRET: clientSecret,
    },
    /** Call it once, when Sublet's public URL is known. */
    register,
    start,
    async stop() {
      server.closeAllConnections();
      await once(server.close(), 'close');
    },
  };
}
