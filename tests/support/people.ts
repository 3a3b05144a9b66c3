import { randomUUID } from 'node:crypto';
import { createdApiToken, invitation } from '@sublet/schemas/http/access';
import type { Role } from '@sublet/schemas/permissions';
import type { App } from './app.ts';
import type { Client } from './client.ts';

export const PASSWORD = 'a password for tests';

const SAME_ORIGIN = { 'Sec-Fetch-Site': 'same-origin' };

/** Keeps its cookies by name alone, whatever the port, as a browser does. */
export function createBrowser(url: () => string, cookies = new Map<string, string>()) {
  async function send(
    method: string,
    path: string,
    body?: unknown,
    headers: Record<string, string> = SAME_ORIGIN,
  ) {
    const response = await fetch(`${url()}/api/v1${path}`, {
      method,
      headers: {
        'Content-Type': 'application/json',
        Cookie: [...cookies].map((pair) => pair.join('=')).join('; '),
        ...headers,
      },
      body: JSON.stringify(body),
    });
    for (const cookie of response.headers.getSetCookie()) {
      const [name = '', value = ''] = cookie.split(/[=;]/);
      cookies.set(name, value);
    }
    const text = await response.text();
    const answer: unknown = text === '' ? undefined : JSON.parse(text);
    return { status: response.status, headers: response.headers, body: answer };
  }

  return {
    cookies,
    send,
    signIn: (email: string, password = PASSWORD, headers?: Record<string, string>) =>
      send('POST', '/session', { email, password }, headers),
    isSignedIn: async () => (await send('GET', '/session')).status === 200,
  };
}

export async function invite(app: App, role: Role, tenant?: string) {
  const email = `${role}-${randomUUID()}@example.test`;
  const { user, link } = invitation.parse(await app.api.post('/users', { email, role, tenant }));
  return { id: user.id, email, link, token: new URL(link).hash.slice(1) };
}

/** A new user, signed in. */
export async function addUser(app: App, role: Role, tenant?: string) {
  const { id, email, token } = await invite(app, role, tenant);
  const browser = createBrowser(app.url);
  await browser.send('POST', '/invitations/accept', { token, password: PASSWORD });

  async function createToken(settings: object = {}) {
    const answer = await browser.send('POST', '/tokens', { name: 'test', ...settings });
    const created = createdApiToken.parse(answer.body);
    return { ...created, api: app.as(created.token) };
  }

  return { id, email, browser, createToken };
}

/** Calls the API as a new user of the tenant. */
export async function asTenant(app: App, tenant: string): Promise<Client> {
  const { createToken } = await addUser(app, 'tenant', tenant);
  return (await createToken()).api;
}

export async function addTenants(app: App, ...ids: string[]): Promise<void> {
  for (const id of ids) {
    await app.api.post('/tenants', { id, name: `Tenant ${id}`, currency: 'EUR' });
  }
}
