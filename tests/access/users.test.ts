import { ensureLocalToken, ensureOwner, resetPassword } from '@sublet/api/access/bootstrap';
import { SetupError } from '@sublet/api/platform/config';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { addTenants, addUser, createBrowser, invite, PASSWORD } from '../support/people.ts';

let app;

beforeAll(async () => {
  app = await startApp({ SUBLET_PUBLIC_URL: 'http://sublet.example.test' });
  await addTenants(app, 'acme');
});
afterAll(() => app.stop());

const inspect = (token) => app.as().send('POST', '/invitations/inspect', { token });
const accept = (token, password = PASSWORD) =>
  app.as().send('POST', '/invitations/accept', { token, password });

async function stateOf(id) {
  const { items } = await app.api.get('/users?limit=1000');
  return items.find((user) => user.id === id)?.state;
}

describe('an invitation', () => {
  test('says whom it is for, and makes them a user', async () => {
    const { id, email, link, token } = await invite(app, 'tenant', 'acme');
    expect(link).toBe(`http://sublet.example.test/invitation#${token}`);
    expect((await inspect(token)).body).toMatchObject({ email, tenantName: 'Tenant acme' });
    expect(await stateOf(id)).toBe('invited');

    expect((await accept(token, 'short')).status).toBe(422);
    expect((await accept(token)).body).toMatchObject({ role: 'tenant', tenant: { id: 'acme' } });

    expect(await stateOf(id)).toBe('active');
    expect((await createBrowser(app.url).signIn(email)).status).toBe(200);
  });

  test('works once, even for two at the same moment', async () => {
    const { id, token } = await invite(app, 'viewer');

    const answers = await Promise.all([accept(token), accept(token)]);

    expect(answers.map(({ status }) => status).sort()).toEqual([200, 404]);
    expect((await app.api.send('POST', `/users/${id}/invitation`)).status).toBe(409);
  });

  test('expires, and inviting again leaves only the newest link working', async () => {
    const { id, token } = await invite(app, 'viewer');
    const expire = app.db.updateTable('invitations').set({ expires_at: new Date() });
    await expire.where('user_id', '=', id).execute();
    expect((await accept(token)).status).toBe(404);
    expect(await stateOf(id)).toBe('invitation_expired');

    const second = await app.api.post(`/users/${id}/invitation`);
    const third = await app.api.post(`/users/${id}/invitation`);

    expect((await accept(second.link.split('#')[1])).status).toBe(404);
    expect((await accept(third.link.split('#')[1])).status).toBe(200);
  });

  test.each([
    ['removed', 'DELETE', undefined],
    ['demoted', 'PATCH', { role: 'viewer' }],
  ])('ends when its maker is %s', async (how, method, body) => {
    const inviter = await addUser(app, 'manufacturer');
    const wanted = { email: `friend-of-${how}@example.test`, role: 'manufacturer' };
    const token = (await inviter.browser.send('POST', '/users', wanted)).body.link.split('#')[1];
    expect((await inspect(token)).status).toBe(200);

    await app.api.send(method, `/users/${inviter.id}`, body);

    expect((await accept(token)).status).toBe(404);
  });

  test.each([
    [422, 'email', { email: 'no address', role: 'viewer' }],
    [409, 'email', { email: 'OWNER@sublet.localhost', role: 'viewer' }],
    [422, 'role', { role: 'admin' }],
    [422, 'tenant', { role: 'tenant' }],
    [422, 'tenant', { role: 'tenant', tenant: 'unknown' }],
    [422, 'tenant', { role: 'operator', tenant: 'acme' }],
  ])('is refused with %i, naming %s, for %j', async (status, field, body) => {
    const refusal = await app.api.send('POST', '/users', { email: 'new@example.test', ...body });
    expect(refusal.body).toMatchObject({ status, errors: [{ field }] });
  });
});

describe('a user', () => {
  test('has a new role at once, in an open session', async () => {
    const { id, browser } = await addUser(app, 'manufacturer');
    expect((await browser.send('GET', '/users')).status).toBe(200);

    await app.api.patch(`/users/${id}`, { role: 'tenant', tenant: 'acme' });

    expect((await browser.send('GET', '/users')).status).toBe(403);
    expect((await browser.send('GET', '/session')).body.tenant.id).toBe('acme');
  });

  test('loses sessions, tokens and password on removal', async () => {
    const { id, email, browser, createToken } = await addUser(app, 'operator');
    const { api } = await createToken();

    await app.api.delete(`/users/${id}`);

    expect(await browser.isSignedIn()).toBe(false);
    expect((await api.send('GET', '/session')).status).toBe(401);
    expect((await browser.signIn(email)).status).toBe(401);
    expect((await app.api.send('DELETE', `/users/${id}`)).status).toBe(404);
  });

  test('appears on exactly one page of the list', async () => {
    await Promise.all([invite(app, 'viewer'), invite(app, 'viewer'), invite(app, 'viewer')]);
    const first = await app.api.get('/users?limit=2');
    const rest = await app.api.get(`/users?limit=1000&cursor=${first.nextCursor}`);

    expect([...first.items, ...rest.items]).toEqual((await app.api.get('/users?limit=1000')).items);
  });
});

describe('the last manufacturer', () => {
  async function startOwnApp() {
    const own = await startApp();
    onTestFinished(own.stop);
    return { own, ownerId: (await own.api.get('/session')).user.id };
  }

  test('cannot be removed or demoted, even with another invited', async () => {
    const { own, ownerId } = await startOwnApp();
    await invite(own, 'manufacturer');

    const removal = await own.api.send('DELETE', `/users/${ownerId}`);
    const demotion = await own.api.send('PATCH', `/users/${ownerId}`, { role: 'viewer' });

    expect([removal.status, demotion.status]).toEqual([409, 409]);
    expect((await own.api.get('/session')).role).toBe('manufacturer');
  });

  test('stays when all of them step down at once', async () => {
    const { own, ownerId } = await startOwnApp();
    const others = await Promise.all([1, 2, 3, 4, 5].map(() => addUser(own, 'manufacturer')));

    const answers = await Promise.all([
      own.api.send('DELETE', `/users/${ownerId}`),
      ...others.map(({ id, browser }) => browser.send('PATCH', `/users/${id}`, { role: 'viewer' })),
    ]);

    expect(answers.filter(({ status }) => status === 409)).toHaveLength(1);
    const left = own.db.selectFrom('users').select('id').where('role', '=', 'manufacturer');
    expect(await left.execute()).toHaveLength(1);
  });
});

describe('the command line', () => {
  test('makes an owner only once', async () => {
    expect(await ensureOwner(app.db)).toBeUndefined();
  });

  test("keeps the local token for as long as it is a manufacturer's", async () => {
    const { id, createToken } = await addUser(app, 'manufacturer');
    const { token } = await createToken();
    expect(await ensureLocalToken(app.db, token)).toBe(token);

    await app.api.patch(`/users/${id}`, { role: 'operator' });

    for (const stale of [token, 'sublet_unknown']) {
      const replacement = await ensureLocalToken(app.db, stale);
      expect((await app.as(replacement).get('/session')).role).toBe('manufacturer');
    }
  });

  test('names an address that it cannot reset', async () => {
    const reset = resetPassword(app.db, 'nobody@example.test');
    await expect(reset).rejects.toThrow(SetupError);
    await expect(reset).rejects.toThrow('nobody@example.test');
  });
});
