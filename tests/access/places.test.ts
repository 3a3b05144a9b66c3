import { sql } from 'kysely';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { addTenants, addUser } from '../support/people.ts';

let app, greedy;
beforeAll(async () => {
  app = await startApp({ SUBLET_ROLES: 'http' });
  await addTenants(app, 'acme');
  greedy = await (await addUser(app, 'tenant', 'acme')).createToken();
});
afterAll(() => app.stop());

const open = (path, token, signal?) =>
  fetch(`${app.url()}/api/v1${path}`, { headers: { Authorization: `Bearer ${token}` }, signal });

test("a tenant's slow downloads leave room for other people's", async () => {
  let downloads;
  await app.db.transaction().execute(async (trx) => {
    // Keeps the downloads of invoices from ending.
    await sql`LOCK TABLE invoices`.execute(trx);
    const refused = [];
    downloads = Array.from({ length: 6 }, async () => {
      const { status } = await greedy.api.send('GET', '/invoices.csv');
      if (status === 429) refused.push(status);
      return status;
    });
    await expect.poll(() => refused.length).toBe(4);
    expect((await app.api.send('GET', '/devices.csv')).status).toBe(200);
  });

  expect((await Promise.all(downloads)).sort()).toEqual([200, 200, 429, 429, 429, 429]);
  await expect.poll(async () => (await greedy.api.send('GET', '/invoices.csv')).status).toBe(200);
});

test('a user holds at most 100 live streams', async () => {
  const [first, rest] = [new AbortController(), new AbortController()];
  const statusFor = async (token) => (await open('/live', token, rest.signal)).status;
  const held = await Promise.all(
    Array.from({ length: 100 }, (_, n) => open('/live', greedy.token, (n ? rest : first).signal)),
  );

  expect([await statusFor(greedy.token), await statusFor(app.token)]).toEqual([429, 200]);
  first.abort();
  await expect.poll(() => statusFor(greedy.token)).toBe(200);
  expect(held.every(({ ok }) => ok)).toBe(true);
  rest.abort();
});
