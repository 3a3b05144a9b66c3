import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { addTenants, addUser, createBrowser, invite, PASSWORD } from '../support/people.ts';

let app;
let secureApp;

beforeAll(async () => {
  app = await startApp();
  secureApp = await startApp({ SUBLET_PUBLIC_URL: 'https://sublet.example.test' });
  await addTenants(app, 'acme');
});
afterAll(() => Promise.all([app.stop(), secureApp.stop()]));

describe('signing in', () => {
  test('tells the dashboard who the user is and what they may do', async () => {
    const { id, email } = await addUser(app, 'tenant', 'acme');
    const browser = createBrowser(app.url);

    const signedIn = await browser.signIn(` ${email.toUpperCase()} `);

    expect(signedIn.body).toMatchObject({
      user: { id, email },
      role: 'tenant',
      tenant: { id: 'acme', name: 'Tenant acme' },
    });
    expect(signedIn.body.permissions).toContain('usage.read');
    expect(signedIn.body.permissions).not.toContain('fleet.read');
    expect((await browser.send('GET', '/session')).body).toEqual(signedIn.body);
  });

  test('answers a wrong password, an unknown user and an invited one alike', async () => {
    const browser = createBrowser(app.url);
    const invited = await invite(app, 'viewer');

    const wrong = await browser.signIn(app.owner.email, 'not the password');

    expect(wrong.status).toBe(401);
    expect((await browser.signIn('nobody@example.test')).body).toEqual(wrong.body);
    expect((await browser.signIn(invited.email, '')).body).toEqual(wrong.body);
    expect(browser.cookies.size).toBe(0);
  });

  test('refuses text that the database cannot hold, and an endless password', async () => {
    const browser = createBrowser(app.url);
    expect((await browser.signIn('a\0@example.test')).status).toBe(422);
    expect((await browser.signIn(app.owner.email, 'x'.repeat(257))).status).toBe(422);
  });

  test('still works for the user of an archived tenant', async () => {
    await addTenants(app, 'gone');
    const { email } = await addUser(app, 'tenant', 'gone');
    const archive = app.db.updateTable('tenants').set({ archived_at: new Date() });
    await archive.where('id', '=', 'gone').execute();

    expect((await createBrowser(app.url).signIn(email)).status).toBe(200);
  });
});

describe('the cookie', () => {
  async function cookieOf({ url, owner }) {
    const { headers } = await createBrowser(url).signIn(owner.email, owner.password);
    return headers.get('set-cookie');
  }

  test('is hidden from scripts, and Secure behind https', async () => {
    expect(await cookieOf(app)).toMatch(/^sublet_session.*; HttpOnly; SameSite=Lax$/);
    expect(await cookieOf(secureApp)).toMatch(/; HttpOnly; Secure; SameSite=Lax$/);
  });

  test('keeps one browser signed in to two stacks on one host', async () => {
    const first = createBrowser(app.url);
    const second = createBrowser(secureApp.url, first.cookies);
    await first.signIn(app.owner.email, app.owner.password);
    await second.signIn(secureApp.owner.email, secureApp.owner.password);
    expect([await first.isSignedIn(), await second.isSignedIn()]).toEqual([true, true]);

    await second.send('DELETE', '/session');
    expect([await first.isSignedIn(), await second.isSignedIn()]).toEqual([true, false]);
  });

  test('is worthless after signing out, even if it was copied', async () => {
    const { browser } = await addUser(app, 'viewer');
    const copy = createBrowser(app.url, new Map(browser.cookies));
    expect(await copy.isSignedIn()).toBe(true);

    expect((await browser.send('DELETE', '/session')).status).toBe(204);
    expect(await copy.isSignedIn()).toBe(false);
  });

  test('expires, and its session is swept', async () => {
    const { id, browser } = await addUser(app, 'viewer');
    const other = await addUser(app, 'viewer');
    const expire = app.db.updateTable('sessions').set({ expires_at: new Date() });
    await expire.where('user_id', '=', id).execute();
    expect(await browser.isSignedIn()).toBe(false);

    await app.stopApi();
    await app.startApi();

    const sessions = app.db.selectFrom('sessions').select('user_id');
    await expect.poll(() => sessions.where('user_id', '=', id).execute()).toEqual([]);
    expect(await sessions.where('user_id', '=', other.id).execute()).toHaveLength(1);
  });
});

describe('requests from other pages', () => {
  const foreign = [
    { 'Sec-Fetch-Site': 'cross-site' },
    { 'Sec-Fetch-Site': 'same-site' },
    { Origin: 'https://elsewhere.example.test' },
    { Origin: 'http://127.0.0.1:1' },
    { Origin: 'null' },
  ];

  test.each([...foreign, {}])('a cookie changes nothing with the headers %j', async (headers) => {
    const { browser } = await addUser(app, 'viewer');

    expect((await browser.send('POST', '/tokens', { name: 'x' }, headers)).status).toBe(403);
    expect((await browser.send('GET', '/tokens', undefined, headers)).body.items).toEqual([]);
  });

  test.each(foreign)('nobody is signed in with the headers %j', async (headers) => {
    const browser = createBrowser(app.url);
    const acceptance = { token: (await invite(app, 'viewer')).token, password: PASSWORD };

    const signIn = await browser.signIn(app.owner.email, app.owner.password, headers);
    const accept = await browser.send('POST', '/invitations/accept', acceptance, headers);

    expect([signIn.status, accept.status, browser.cookies.size]).toEqual([403, 403, 0]);
  });

  test('a script signs in with neither header', async () => {
    const signIn = await createBrowser(app.url).signIn(app.owner.email, app.owner.password, {});
    expect(signIn.status).toBe(200);
  });

  test("an Origin that is the server's own, or its public URL, is enough", async () => {
    async function statusFrom(stack, Origin) {
      const { browser } = await addUser(stack, 'viewer');
      return (await browser.send('POST', '/tokens', { name: 'x' }, { Origin })).status;
    }

    expect(await statusFrom(app, app.url())).toBe(201);
    expect(await statusFrom(secureApp, 'https://sublet.example.test')).toBe(201);
    expect(await statusFrom(secureApp, 'http://sublet.example.test')).toBe(403);
  });
});

describe('changing a password', () => {
  const newPassword = 'une phrase très longue';

  test('ends the other sessions and the old password', async () => {
    const { email, browser } = await addUser(app, 'operator');
    const elsewhere = createBrowser(app.url);
    await elsewhere.signIn(email);

    const change = { currentPassword: PASSWORD, newPassword };
    expect((await browser.send('PUT', '/session/password', change)).status).toBe(204);

    expect([await browser.isSignedIn(), await elsewhere.isSignedIn()]).toEqual([true, false]);
    expect((await elsewhere.signIn(email)).status).toBe(401);
    expect((await elsewhere.signIn(email, newPassword.normalize('NFD'))).status).toBe(200);
  });

  test.each([
    ['currentPassword', { currentPassword: 'wrong', newPassword }],
    ['newPassword', { currentPassword: PASSWORD, newPassword: 'short' }],
  ])('names %s when that is at fault', async (field, change) => {
    const { email, browser } = await addUser(app, 'operator');

    const refusal = await browser.send('PUT', '/session/password', change);

    expect(refusal.body).toMatchObject({ status: 422, errors: [{ field }] });
    expect((await browser.signIn(email)).status).toBe(200);
  });
});

test.each(['/', '/healthz', '/api/v1/session'])('%s carries the security headers', async (path) => {
  const { headers } = await fetch(app.url() + path);
  const secure = await fetch(secureApp.url() + path);

  expect(headers.get('content-security-policy')).toMatch(/default-src 'self'.*ancestors 'none'/);
  expect(headers.get('x-content-type-options')).toBe('nosniff');
  expect(headers.get('referrer-policy')).toBe('no-referrer');
  expect(headers.get('x-powered-by')).toBeNull();
  expect(headers.get('access-control-allow-origin')).toBeNull();
  expect(headers.get('strict-transport-security')).toBeNull();
  expect(secure.headers.get('strict-transport-security')).toContain('max-age=');
});
