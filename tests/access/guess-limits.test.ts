import { resetPassword } from '@sublet/api/access/bootstrap';
import { startApi } from '@sublet/api/api';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { addUser, createBrowser, PASSWORD } from '../support/people.ts';

let app;

beforeAll(async () => {
  app = await startApp({ SUBLET_TRUST_PROXY: '1' });
});
beforeEach(() => app.db.deleteFrom('password_guesses').execute());
afterAll(() => app.stop());

/** The address is only what a proxy would have reported. */
function signIn(email, password, address = '192.0.2.1', url = app.url) {
  return createBrowser(url).signIn(email, password, { 'X-Forwarded-For': address });
}

async function countStatuses(times, attempt) {
  const answers = await Promise.all(Array.from({ length: times }, (_, index) => attempt(index)));
  const counts = {};
  for (const { status } of answers) counts[status] = (counts[status] ?? 0) + 1;
  return counts;
}

test('an account takes ten guesses, in parallel, from any address or process', async () => {
  const { email } = await addUser(app, 'viewer');
  const second = await startApi({ ...app.config, roles: ['http'] });
  const urls = [app.url, () => second.url];

  const counts = await countStatuses(30, (index) =>
    signIn(email, 'wrong', `192.0.2.${index}`, urls[index % 2]),
  ).finally(second.stop);

  expect(counts).toEqual({ 401: 10, 429: 20 });
  const locked = await signIn(email, PASSWORD);
  expect(locked.status).toBe(429);
  expect(Number(locked.headers.get('retry-after'))).toBeGreaterThan(0);
  expect(Number(locked.headers.get('retry-after'))).toBeLessThanOrEqual(900);
  expect((await signIn(app.owner.email, app.owner.password)).status).toBe(200);
});

test('an account that does not exist locks in the same way', async () => {
  const counts = await countStatuses(12, () => signIn('nobody@example.test', 'wrong'));
  expect(counts).toEqual({ 401: 10, 429: 2 });
});

test('an address takes fifty guesses across accounts, and others are unaffected', async () => {
  const counts = await countStatuses(55, (index) => signIn(`user${index}@example.test`, 'wrong'));

  expect(counts).toEqual({ 401: 50, 429: 5 });
  expect((await signIn(app.owner.email, app.owner.password)).status).toBe(429);
  expect((await signIn(app.owner.email, app.owner.password, '192.0.2.2')).status).toBe(200);
});

test('successes neither count nor clear the count', async () => {
  const { email } = await addUser(app, 'viewer');
  await countStatuses(9, () => signIn(email, 'wrong'));

  for (let time = 0; time < 5; time++) expect((await signIn(email, PASSWORD)).status).toBe(200);

  expect(await countStatuses(2, () => signIn(email, 'wrong'))).toEqual({ 401: 1, 429: 1 });
});

test('a lock ends with its window', async () => {
  const { email } = await addUser(app, 'viewer');
  expect(await countStatuses(11, () => signIn(email, 'wrong'))).toEqual({ 401: 10, 429: 1 });

  await app.db.updateTable('password_guesses').set({ expire: Date.now() }).execute();

  expect((await signIn(email, PASSWORD)).status).toBe(200);
});

test('a reset lifts the lock, and ends the old password and its sessions', async () => {
  const { email, browser } = await addUser(app, 'viewer');
  await countStatuses(10, () => signIn(email, 'wrong'));

  const password = await resetPassword(app.db, email.toUpperCase());

  expect(await browser.isSignedIn()).toBe(false);
  expect((await signIn(email, PASSWORD)).status).toBe(401);
  expect((await signIn(email, password)).status).toBe(200);
});

test('a session cannot be used to guess the current password', async () => {
  const { browser } = await addUser(app, 'viewer');
  const change = { currentPassword: 'wrong', newPassword: 'a different password' };

  const counts = await countStatuses(20, () => browser.send('PUT', '/session/password', change));

  expect(counts).toEqual({ 422: 10, 429: 10 });
});
