import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { addTenants, addUser, PASSWORD } from '../support/people.ts';

let app;

beforeAll(async () => {
  app = await startApp();
  await addTenants(app, 'acme', 'rival');
});
afterAll(() => app.stop());

const inHours = (hours) => new Date(Date.now() + hours * 3_600_000).toISOString();
const statusOf = async (token) => (await token.api.send('GET', '/session')).status;
const idsSeenBy = async (api) => (await api.get('/tokens?limit=1000')).items.map(({ id }) => id);

describe('creating a token', () => {
  test.each([
    ['manufacturer', { role: 'tenant', tenant: 'acme' }, 201],
    ['manufacturer', { role: 'tenant' }, 422],
    ['manufacturer', { role: 'viewer', tenant: 'acme' }, 422],
    ['operator', { role: 'viewer' }, 201],
    ['operator', { role: 'manufacturer' }, 403],
    ['operator', { role: 'tenant', tenant: 'acme' }, 403],
    ['viewer', { role: 'operator' }, 403],
    ['viewer', { expiresAt: '2020-01-01T00:00:00Z' }, 422],
    ['tenant', {}, 201],
    ['tenant', { role: 'viewer' }, 403],
    ['tenant', { tenant: 'rival' }, 403],
    ['tenant', { tenant: 'unknown' }, 403],
  ])('a %s who asks for %j gets %i', async (role, wanted, status) => {
    const { browser } = await addUser(app, role, role === 'tenant' ? 'acme' : undefined);
    expect((await browser.send('POST', '/tokens', { name: 'x', ...wanted })).status).toBe(status);
  });

  test('a token makes none stronger than itself', async () => {
    const { api } = await (await addUser(app, 'manufacturer')).createToken({ role: 'viewer' });

    expect((await api.send('POST', '/tokens', { name: 'x', role: 'operator' })).status).toBe(403);
    expect((await api.post('/tokens', { name: 'x' })).role).toBe('viewer');
  });

  test('a token makes none that outlives it', async () => {
    const [sooner, expiresAt, later] = [1, 2, 3].map(inHours);
    const { api } = await (await addUser(app, 'operator')).createToken({ expiresAt });
    const mint = async (expiresAt) =>
      (await api.send('POST', '/tokens', { name: 'x', expiresAt })).body;

    expect(await mint(later)).toMatchObject({ status: 422, errors: [{ field: 'expiresAt' }] });
    expect((await mint(null)).expiresAt).toBe(expiresAt);
    expect((await mint(undefined)).expiresAt).toBe(expiresAt);
    expect((await mint(sooner)).expiresAt).toBe(sooner);
  });
});

describe('using a token', () => {
  test('ends at its expiry', async () => {
    const token = await (await addUser(app, 'viewer')).createToken({ expiresAt: inHours(1) });
    expect(await statusOf(token)).toBe(200);

    const expire = app.db.updateTable('api_tokens').set({ expires_at: new Date() });
    await expire.where('id', '=', token.id).execute();

    expect(await statusOf(token)).toBe(401);
  });

  test("never exceeds its user's present role", async () => {
    const { id, createToken } = await addUser(app, 'manufacturer');
    const full = await createToken();
    const viewing = await createToken({ role: 'viewer' });
    const scoped = await createToken({ role: 'tenant', tenant: 'acme' });
    expect((await scoped.api.get('/session')).tenant.id).toBe('acme');

    await app.api.patch(`/users/${id}`, { role: 'operator' });
    expect((await full.api.get('/session')).role).toBe('operator');
    expect((await viewing.api.get('/session')).role).toBe('viewer');
    expect(await statusOf(scoped)).toBe(401);

    await app.api.patch(`/users/${id}`, { role: 'tenant', tenant: 'rival' });
    expect((await full.api.get('/session')).tenant.id).toBe('rival');
    expect([await statusOf(viewing), await statusOf(scoped)]).toEqual([401, 401]);
  });

  test('is noted, but not on every request', async () => {
    const { api, id, lastUsedAt } = await (await addUser(app, 'viewer')).createToken();
    const lastUse = async () => (await api.get('/tokens')).items[0].lastUsedAt;
    expect(lastUsedAt).toBeNull();

    const first = await lastUse();
    expect(first).not.toBeNull();
    expect(await lastUse()).toBe(first);

    const age = app.db.updateTable('api_tokens').set({ last_used_at: inHours(-1) });
    await age.where('id', '=', id).execute();
    expect(Date.parse(await lastUse())).toBeGreaterThan(Date.parse(first));
  });

  test('a bad one is refused even beside a good cookie', async () => {
    const { browser } = await addUser(app, 'viewer');
    const answer = await browser.send('GET', '/session', undefined, { Authorization: 'Bearer x' });
    expect(answer.status).toBe(401);
  });
});

describe('listing and revoking', () => {
  test("a manufacturer reaches everyone's tokens, and others only their own", async () => {
    const mine = await (await addUser(app, 'operator')).createToken();
    const theirs = await (await addUser(app, 'operator')).createToken();

    expect(await idsSeenBy(mine.api)).toEqual([mine.id]);
    expect(await idsSeenBy(app.api)).toEqual(expect.arrayContaining([mine.id, theirs.id]));
    expect((await mine.api.send('DELETE', `/tokens/${theirs.id}`)).status).toBe(404);
    expect(await statusOf(theirs)).toBe(200);

    await app.api.delete(`/tokens/${theirs.id}`);
    await mine.api.delete(`/tokens/${mine.id}`);
    expect([await statusOf(mine), await statusOf(theirs)]).toEqual([401, 401]);
  });

  test("a weaker token reaches neither its user's other tokens nor the password", async () => {
    const { createToken } = await addUser(app, 'manufacturer');
    const full = await createToken();
    const viewing = await createToken({ role: 'viewer' });
    const scoped = await createToken({ role: 'tenant', tenant: 'acme' });
    await createToken({ role: 'tenant', tenant: 'rival' });
    const change = { currentPassword: PASSWORD, newPassword: 'a different password' };

    for (const { id, api } of [viewing, scoped]) {
      expect(await idsSeenBy(api)).toEqual([id]);
      expect((await api.send('DELETE', `/tokens/${full.id}`)).status).toBe(404);
      expect((await api.send('PUT', '/session/password', change)).status).toBe(403);
    }
  });

  test('pages hold each token once, and never its secret', async () => {
    const { createToken } = await addUser(app, 'viewer');
    const tokens = await Promise.all([createToken(), createToken(), createToken()]);
    const { api } = tokens[0];

    const first = await api.get('/tokens?limit=2');
    const second = await api.get(`/tokens?limit=2&cursor=${first.nextCursor}`);

    const listed = [...first.items, ...second.items];
    expect(listed.map(({ id }) => id).sort()).toEqual(tokens.map(({ id }) => id).sort());
    expect(JSON.stringify(listed)).not.toContain('sublet_');
  });
});
