import { randomUUID } from 'node:crypto';
import { resetPassword } from '@sublet/api/access/bootstrap';
import { startApi } from '@sublet/api/api';
import { readConfig } from '@sublet/api/platform/config';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { startApp } from '../support/app.ts';
import { startIdentityProvider } from '../support/identity-provider.ts';
import { addTenants, addUser, createBrowser, invite, PASSWORD } from '../support/people.ts';

/** Never connected to: each step below names the process that stands behind it. */
const PUBLIC_URL = 'http://localhost:1';
const HOME = `${PUBLIC_URL}/`;
const failure = (reason) => `${PUBLIC_URL}/sign-in?failure=${reason}`;

let app, provider;
beforeAll(async () => {
  provider = await startIdentityProvider();
  provider.register(PUBLIC_URL);
  app = await startApp({
    ...provider.settings,
    SUBLET_PUBLIC_URL: PUBLIC_URL,
    SUBLET_ROLES: 'http',
    SUBLET_LOG_LEVEL: 'silent',
  });
  await addTenants(app, 'acme');
});
afterAll(async () => {
  await app.stop();
  await provider.stop();
});

/** Another process on the same database and keys. */
const startProcess = (settings = {}) => startApi(readConfig({ ...app.env, ...settings }));

function accountFor(email, claims = {}) {
  const subject = randomUUID();
  provider.accounts.set(subject, { email, email_verified: true, ...claims });
  return subject;
}

/** A browser that follows redirects one at a time. */
function newVisitor(url = app.url()) {
  const cookies = new Map();

  async function visit(address) {
    const headers = { Cookie: [...cookies].map((pair) => pair.join('=')).join('; ') };
    const response = await fetch(address, { headers, redirect: 'manual' });
    await response.text();
    for (const cookie of response.headers.getSetCookie()) {
      const [name, value] = cookie.split(/[=;]/);
      cookies.set(name, value);
    }
    return new URL(response.headers.get('location'), address).href;
  }

  const start = (returnTo = '/') =>
    visit(`${url}/api/v1/session/oidc/start?${new URLSearchParams({ returnTo })}`);
  const logIn = async (authorization, account) =>
    visit(await visit(`${await visit(authorization)}?account=${account}`));
  const finish = (callback, at = url) => visit(callback.replace(PUBLIC_URL, at));
  const browser = createBrowser(() => url, cookies);

  return {
    ...browser,
    start,
    logIn,
    finish,
    signOn: async (account, returnTo) => finish(await logIn(await start(returnTo), account)),
    session: async () => (await browser.send('GET', '/session')).body,
  };
}

const signOn = (account, returnTo) => newVisitor().signOn(account, returnTo);
const listed = async ({ id }) =>
  (await app.api.get('/users?limit=1000')).items.find((user) => user.id === id);
const auditOf = async ({ id }) =>
  (await app.api.get(`/audit?subjectType=user&subjectId=${id}`)).items.toReversed();

async function addLinkedUser(role = 'viewer') {
  const user = await invite(app, role);
  const account = accountFor(user.email);
  expect(await signOn(account)).toBe(HOME);
  return { ...user, account };
}

test('an invited user signs on, is bound and audited, and the link dies', async () => {
  const user = await invite(app, 'operator');
  const account = accountFor(user.email.toUpperCase(), { name: 'Test Account' });
  const visitor = newVisitor();

  expect(await visitor.signOn(account, '/devices?tag=a')).toBe(`${PUBLIC_URL}/devices?tag=a`);
  expect(await visitor.session()).toMatchObject({ role: 'operator', user: { id: user.id } });
  expect(await listed(user)).toMatchObject({
    state: 'active',
    name: 'Test Account',
    signsInWith: ['single_sign_on'],
  });
  const proof = { issuer: provider.issuer, subject: account };
  expect(await auditOf(user)).toMatchObject([
    { action: 'user.invite' },
    { action: 'user.link_identity', details: proof },
    { action: 'session.sign_in', actor: user.email, details: proof },
  ]);

  const acceptance = { token: user.token, password: PASSWORD };
  expect((await app.as().send('POST', '/invitations/accept', acceptance)).status).toBe(404);
  expect((await app.api.send('POST', `/users/${user.id}/invitation`)).status).toBe(409);

  const sessions = app.db.selectFrom('sessions').selectAll().where('user_id', '=', user.id);
  const { expires_at } = await sessions.executeTakeFirstOrThrow();
  expect((expires_at - Date.now()) / 3_600_000).toBeCloseTo(12, 0);
});

test('a user with a password gains a second way in', async () => {
  const user = await addUser(app, 'tenant', 'acme');
  expect(await signOn(accountFor(user.email))).toBe(HOME);
  expect((await listed(user)).signsInWith).toEqual(['password', 'single_sign_on']);
});

test('strangers, unverified addresses, lapsed invitations and removed users stay out', async () => {
  const [waiting, lapsed] = [await invite(app, 'viewer'), await invite(app, 'viewer')];
  const lapse = app.db.updateTable('invitations').set({ expires_at: new Date(0) });
  await lapse.where('user_id', '=', lapsed.id).execute();
  const removed = await addLinkedUser();
  await app.api.delete(`/users/${removed.id}`);
  await app.api.post('/users', { email: 'k@example.test', role: 'viewer' });

  for (const [account, reason] of [
    [accountFor('stranger@example.test'), 'unknown_user'],
    [accountFor(waiting.email, { email_verified: false }), 'email_unverified'],
    [accountFor(waiting.email, { email_verified: undefined }), 'email_unverified'],
    // The Kelvin sign, whose lower case is the letter k.
    [accountFor('\u212a@example.test'), 'email_unverified'],
    [accountFor(lapsed.email), 'invitation_expired'],
    [removed.account, 'unknown_user'],
    ['no-such-account', 'denied'],
  ]) {
    const visitor = newVisitor();
    expect(await visitor.signOn(account)).toBe(failure(reason));
    expect(await visitor.isSignedIn()).toBe(false);
  }
  expect((await listed(waiting)).state).toBe('invited');
  expect((await auditOf(lapsed)).at(-1)).toMatchObject({
    action: 'session.sign_in_failed',
    details: { reason: 'invitation_expired' },
  });
});

test('the binding outlasts a change of address, and its next holder needs an unlinking', async () => {
  const user = await addLinkedUser();
  provider.accounts.set(user.account, { email: app.owner.email, email_verified: true });
  const first = newVisitor();
  await first.signOn(user.account);
  expect((await first.session()).user.id).toBe(user.id);

  const successor = accountFor(user.email);
  expect(await signOn(successor)).toBe(failure('other_identity'));

  await app.api.delete(`/users/${user.id}/identity`);
  expect(await first.isSignedIn()).toBe(false);
  expect(await signOn(successor)).toBe(failure('invitation_expired'));
  await app.api.post(`/users/${user.id}/invitation`);
  expect(await signOn(successor)).toBe(HOME);
});

test('the same subject from another issuer is another person', async () => {
  const user = await addLinkedUser();
  const move = app.db.updateTable('users').set({ oidc_issuer: 'https://former.example.test' });
  await move.where('id', '=', user.id).execute();
  expect(await signOn(user.account)).toBe(failure('other_identity'));
});

test('an answer works only in the browser that asked, once, and for ten minutes', async () => {
  const { account } = await addLinkedUser();
  const [asker, other] = [newVisitor(), newVisitor()];
  const callback = await asker.logIn(await asker.start(), account);
  const cookiesBefore = new Map(asker.cookies);

  expect(await other.finish(callback)).toBe(failure('attempt_expired'));
  await other.start();
  expect(await other.finish(callback)).toBe(failure('attempt_expired'));

  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 601_000 });
  const late = await asker.finish(callback).finally(() => vi.useRealTimers());
  expect(late).toBe(failure('attempt_expired'));

  expect(await asker.finish(callback)).toBe(HOME);
  for (const [name, value] of cookiesBefore) other.cookies.set(name, value);
  expect(await other.finish(callback)).toBe(failure('provider_error'));
  expect(await other.isSignedIn()).toBe(false);
});

test.each(['nonce', 'code_challenge'])('a code issued for another %s is refused', async (name) => {
  const { account } = await addLinkedUser();
  const visitor = newVisitor();
  const authorization = new URL(await visitor.start());
  authorization.searchParams.set(name, 'x'.repeat(43));

  const callback = await visitor.logIn(authorization.href, account);
  expect(callback).toContain('code=');
  expect(await visitor.finish(callback)).toBe(failure('provider_error'));
});

test('a sign-on ends nowhere but on a page of the dashboard', async () => {
  const { account } = await addLinkedUser();
  for (const returnTo of [
    'https://elsewhere.invalid/',
    '//elsewhere.invalid',
    '/\\elsewhere.invalid',
    '/\t/elsewhere.invalid',
    `${PUBLIC_URL}@elsewhere.invalid/`,
    `blob:${PUBLIC_URL}/x`,
    'javascript:void(0)',
    '/API/v1/session/oidc/start',
    `/${'é'.repeat(900)}`,
  ]) {
    expect(await signOn(account, returnTo), returnTo).toBe(HOME);
  }
  expect(await signOn(account, '/.//elsewhere.invalid')).toBe(`${HOME}/elsewhere.invalid`);
});

test('a process starts while the provider is down, and finishes what another began', async () => {
  const { account } = await addLinkedUser();
  const stranded = newVisitor();
  const strandedCallback = await stranded.logIn(await stranded.start(), account);
  await provider.stop();
  const second = await startProcess();
  onTestFinished(second.stop);

  expect(await stranded.finish(strandedCallback)).toBe(failure('provider_unavailable'));
  expect(await newVisitor(second.url).start()).toBe(failure('provider_unavailable'));
  const explained = await app.as().get('/session/methods?failure=provider_unavailable');
  expect(explained.failure).toMatch(/cannot reach/);
  expect((await app.as().get('/session/methods?failure=constructor')).failure).toBeNull();

  await provider.start();
  const visitor = newVisitor();
  const callback = await visitor.logIn(await visitor.start(), account);
  // Behind one address the two processes would give the cookie one name.
  const nameAt = (url) => `sublet_sign_on_${new URL(url).port}`;
  visitor.cookies.set(nameAt(second.url), visitor.cookies.get(nameAt(app.url())));
  expect(await visitor.finish(callback, second.url)).toBe(HOME);
});

describe('with groups mapped, and passwords for tenants alone', () => {
  let strict;
  beforeAll(async () => {
    strict = await startProcess({
      SUBLET_OIDC_MANUFACTURER_GROUPS: 'owners',
      SUBLET_OIDC_VIEWER_GROUPS: 'support, sales',
      SUBLET_OIDC_PASSWORDS: 'tenants',
    });
  });
  afterAll(() => strict.stop());

  async function signOnIn(groups, { email, account }) {
    provider.accounts.set(account, { email, email_verified: true, groups });
    const visitor = newVisitor(strict.url);
    return { ...visitor, end: await visitor.signOn(account) };
  }

  const signIn = async (email, password) =>
    (await newVisitor(strict.url).signIn(email, password)).status;

  test('staff get their highest role, and are signed out when in no group', async () => {
    const user = await addLinkedUser('operator');
    const first = await signOnIn(['sales', 'owners'], user);
    expect((await first.session()).role).toBe('manufacturer');
    const guest = await first.send('POST', '/users', { email: 'g@example.test', role: 'viewer' });

    await signOnIn('sales', user);
    expect((await first.session()).role).toBe('viewer');
    expect((await listed(guest.body.user)).state).toBe('invitation_expired');
    expect((await auditOf(user)).at(-2)).toMatchObject({
      action: 'user.change_role',
      details: { from: { role: 'manufacturer' }, to: { role: 'viewer' } },
    });

    expect((await signOnIn(['Owners'], user)).end).toBe(failure('no_group'));
    expect(await first.isSignedIn()).toBe(false);
  });

  test('groups make no user, promote no tenant and leave the last manufacturer', async () => {
    const newcomer = { email: 'new@example.test', account: 'new' };
    expect((await signOnIn(['owners'], newcomer)).end).toBe(failure('unknown_user'));

    const { email } = await invite(app, 'tenant', 'acme');
    const tenant = await signOnIn(['owners'], { email, account: 'tenant' });
    expect(await tenant.session()).toMatchObject({ role: 'tenant', tenant: { id: 'acme' } });

    const owner = { email: app.owner.email, account: 'owner' };
    expect((await signOnIn(['sales'], owner)).end).toBe(failure('last_manufacturer'));
  });

  test('staff can neither use a password nor choose one; tenants can', async () => {
    const [staff, tenant] = [await addUser(app, 'operator'), await addUser(app, 'tenant', 'acme')];
    expect([await signIn(staff.email), await signIn(tenant.email)]).toEqual([401, 200]);

    const acceptance = { token: (await invite(app, 'viewer')).token, password: PASSWORD };
    const accepted = await newVisitor(strict.url).send('POST', '/invitations/accept', acceptance);
    expect(accepted.status).toBe(403);
  });

  test("the command line's password lets the owner in, for an hour", async () => {
    const { email } = app.owner;
    await app.db.updateTable('users').set({ recovery_until: null }).execute();
    expect(await signIn(email, app.owner.password)).toBe(401);

    const password = await resetPassword(app.db, email);
    expect(await signIn(email, password)).toBe(200);
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 3_601_000 });
    expect(await signIn(email, password).finally(() => vi.useRealTimers())).toBe(401);
  });
});

test.each([
  [{ SUBLET_OIDC_ISSUER: '', SUBLET_OIDC_PASSWORDS: 'nobody' }, 'ISSUER: must be set with'],
  [{ SUBLET_OIDC_ISSUER: 'http://login.example.test' }, 'ISSUER: must be an https URL'],
  [{ SUBLET_OIDC_CLIENT_SECRET: '' }, 'CLIENT_SECRET: must be set with'],
  [{ SUBLET_OIDC_SCOPES: 'email' }, 'must include openid'],
])('the settings %j are refused', (settings, message) => {
  expect(() => readConfig({ ...app.env, ...settings })).toThrow(message);
});
