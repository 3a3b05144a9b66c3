import { resetPassword } from '@sublet/api/access/bootstrap';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { addUser, createBrowser, invite, PASSWORD } from '../support/people.ts';

let app;

beforeAll(async () => {
  app = await startApp();
});
afterAll(() => app.stop());

const entries = async (query) => (await app.api.get(`/audit?${new URLSearchParams(query)}`)).items;
const actions = async (query) => (await entries(query)).map(({ action }) => action);

test("the first start's owner and token are recorded", async () => {
  expect((await actions({ actor: 'command line' })).slice(-2)).toEqual([
    'token.create',
    'user.create',
  ]);
});

test("a user's whole life is recorded, newest first, and outlives them", async () => {
  const { id, email, browser } = await addUser(app, 'viewer');
  const newPassword = 'a different password';
  await browser.send('DELETE', '/session');
  await browser.signIn(email, 'wrong');
  await browser.signIn(email);
  await browser.send('PUT', '/session/password', { currentPassword: 'wrong', newPassword });
  await browser.send('PUT', '/session/password', { currentPassword: PASSWORD, newPassword });
  await resetPassword(app.db, email);
  await app.api.patch(`/users/${id}`, { role: 'operator' });
  await app.api.delete(`/users/${id}`);

  const life = await entries({ subjectType: 'user', subjectId: id });

  expect(life.map(({ action }) => action).reverse()).toEqual([
    'user.invite',
    'user.accept_invitation',
    'session.sign_out',
    'session.sign_in_failed',
    'session.sign_in',
    'user.change_password_failed',
    'user.change_password',
    'user.reset_password',
    'user.change_role',
    'user.remove',
  ]);
  expect(life[1]).toMatchObject({
    actor: 'owner@sublet.localhost (token "access.json")',
    address: '127.0.0.1',
    details: { email, from: { role: 'viewer' }, to: { role: 'operator' } },
  });
});

test('a refused change leaves no entry', async () => {
  const before = await entries({});
  const taken = { email: app.owner.email, role: 'viewer' };

  expect((await app.api.send('POST', '/users', taken)).status).toBe(409);
  expect(await entries({})).toEqual(before);
});

test('entries are found by actor, action and time, a page at a time', async () => {
  const { email: actor, createToken } = await addUser(app, 'operator');
  const token = await createToken();
  await token.api.delete(`/tokens/${token.id}`);
  const all = ['token.revoke', 'token.create', 'user.accept_invitation'];
  const oldest = (await entries({ actor })).at(-1);

  expect(await actions({ actor: actor.toUpperCase() })).toEqual(all);
  expect(await actions({ actor: '%' })).toEqual([]);
  expect(await actions({ actor, action: 'token' })).toEqual(all.slice(0, 2));
  expect(await actions({ actor, action: 'token.create' })).toEqual(['token.create']);
  expect(await actions({ actor, from: oldest.at })).toEqual(all);
  expect(await actions({ actor, to: oldest.at })).toEqual([]);

  const { nextCursor } = await app.api.get(`/audit?actor=${actor}&limit=2`);
  expect(await entries({ actor, cursor: nextCursor })).toEqual([oldest]);
  expect((await app.api.send('GET', '/audit?cursor=nonsense')).status).toBe(422);
});

test('no secret is stored as it was given, in the log or anywhere else', async () => {
  const { browser, createToken } = await addUser(app, 'viewer');
  const misplaced = 'password-typed-as-the-address';
  await createBrowser(app.url).signIn(misplaced);
  const secrets = [
    PASSWORD,
    misplaced,
    app.owner.password,
    (await createToken()).token,
    (await invite(app, 'viewer')).token,
    ...browser.cookies.values(),
  ];

  const tables = [
    'users',
    'invitations',
    'sessions',
    'api_tokens',
    'password_guesses',
    'audit_log',
  ];
  const rows = await Promise.all(
    tables.map((name) => app.db.selectFrom(name).selectAll().execute()),
  );
  const cells = rows.flat().flatMap(Object.values);
  const stored = cells.map((cell) => (Buffer.isBuffer(cell) ? cell : JSON.stringify(cell))).join();

  expect(stored).toContain('$argon2id$');
  for (const secret of secrets) expect(stored).not.toContain(secret);
});

test('an import is recorded, and its preview is not', async () => {
  await app.api.post('/devices/import/preview', 'id\nfirst\nsecond');
  await app.api.post('/devices/import', 'id\nfirst\nsecond');

  expect(await actions({ action: 'device' })).toEqual(['device.import']);
});
