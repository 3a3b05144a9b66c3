import { remindOfOverdueInvoices } from '@sublet/api/billing/schedule/reminders';
import { inSnapshot } from '@sublet/api/platform/database';
import { applyRetention } from '@sublet/api/operations/retention/job';
import { queueMail } from '@sublet/api/platform/mail/outbox';
import { deliverWebhook } from '@sublet/api/webhooks/deliver';
import { emitEvent } from '@sublet/api/webhooks/emit';
import { post } from '@sublet/api/webhooks/post';
import { DAY_MS } from '@sublet/schemas/durations';
import { eventType } from '@sublet/schemas/http/webhooks';
import { Webhook } from 'standardwebhooks';
import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from 'vitest';
import { addLease } from '../billing/lease.ts';
import { startApp } from '../support/app.ts';
import { startSmtp } from '../support/smtp.ts';
import { startReceiver } from './receiver.ts';

let app, smtp, receiver, hook;

beforeAll(async () => {
  smtp = await startSmtp();
  app = await startApp({ ...smtp.settings, SUBLET_WEBHOOKS_ALLOW_PRIVATE: 'true' });
});
afterAll(async () => {
  await app.stop();
  await smtp.stop();
});
beforeEach(async () => {
  receiver = await startReceiver();
  const events = eventType.options.filter((type) => !type.startsWith('alert.'));
  hook = await app.api.post('/webhooks', { url: `${receiver.url}?token=in-the-url`, events });
});
afterEach(async () => {
  await app.api.delete(`/webhooks/${hook.id}`);
  await receiver.stop();
});

const log = async () => (await app.api.get(`/webhooks/${hook.id}/deliveries`)).items;
const latest = async () => (await log())[0];
const sendTest = () => app.api.post(`/webhooks/${hook.id}/test`);
const verify = (secret, { body, headers }) => new Webhook(secret).verify(body, headers);

test("the scheme's own library verifies an event, and the secret is shown once", async () => {
  await sendTest();
  await expect.poll(latest).toMatchObject({ state: 'delivered', lastAnswer: 'thanks' });
  expect(verify(hook.secret, receiver.requests[0])).toMatchObject({ type: 'test' });

  const { secret } = await app.api.post(`/webhooks/${hook.id}/secret`);
  await sendTest();
  await expect.poll(() => receiver.requests).toHaveLength(2);
  expect(verify(secret, receiver.requests[1]).data).toEqual({ webhook: hook.id });
  expect(() => verify(hook.secret, receiver.requests[1])).toThrow();

  const audit = JSON.stringify(await app.api.get('/audit'));
  expect(audit).toContain('webhook.replace_secret');
  expect(audit).not.toMatch(/whsec_|in-the-url/);
  expect(JSON.stringify(await app.api.get('/webhooks'))).not.toContain('whsec_');
});

const storedSecret = () =>
  app.db.selectFrom('webhooks').select(['secret', 'sealed_secret']).executeTakeFirst();
const storeSecret = (columns) => app.db.updateTable('webhooks').set(columns).execute();

test('the database holds the secret only encrypted, even one from an earlier version', async () => {
  const sealed = { secret: null, sealed_secret: expect.any(Buffer) };
  expect(await storedSecret()).toEqual(sealed);
  expect((await storedSecret()).sealed_secret.includes(hook.secret)).toBe(false);

  await app.stopApi();
  await storeSecret({ secret: hook.secret, sealed_secret: null });
  await app.startApi();
  expect(await storedSecret()).toEqual(sealed);
  await sendTest();
  await expect.poll(() => receiver.requests).toHaveLength(1);
  expect(verify(hook.secret, receiver.requests[0])).toMatchObject({ type: 'test' });
});

test('a secret that does not open holds deliveries back, and says why, until it is replaced', async () => {
  await storeSecret({
    sealed_secret: app.authority.secrets.seal(hook.secret, 'of another endpoint'),
  });
  const { id } = await sendTest();
  await expect
    .poll(latest)
    .toMatchObject({ state: 'queued', lastError: expect.stringContaining('secrets.key') });
  expect(receiver.requests).toEqual([]);

  const { secret } = await app.api.post(`/webhooks/${hook.id.toUpperCase()}/secret`);
  await deliverWebhook(app, id, new Date());
  expect(verify(secret, receiver.requests[0])).toMatchObject({ type: 'test' });
});

test('invoices and bans each tell of their changes once', async () => {
  const lease = await addLease(app, {
    tenant: 'acme',
    stackBytes: 3000 * 1024,
    since: ['2025-05-01T00:00:00Z'],
  });
  const may = await lease.finalise('2025-05');
  const later = new Date(Date.now() + 400 * DAY_MS);
  await Promise.all([1, 2].map(() => remindOfOverdueInvoices(app.db, later)));
  for (const amount of ['10.00', '20.00']) {
    await app.api.post(`/invoices/${may.id}/payments`, { amount, paidOn: '2025-06-05' });
  }
  const june = await lease.finalise('2025-06');
  await app.api.post(`/invoices/${june.id}/void`, { reason: 'Wrong address' });
  const ban = await app.api.post('/bans', { task: lease.task, reason: 'Too noisy' });
  for (let time = 0; time < 2; time++) await app.api.post(`/bans/${ban.id}/lift`);

  const expected = [
    { type: 'invoice.issued', data: { number: may.number, total: '30.00', tenant: 'acme' } },
    { type: 'invoice.overdue', data: { id: may.id, state: 'overdue' } },
    { type: 'invoice.paid', data: { id: may.id, balance: '0.00' } },
    { type: 'invoice.issued', data: { id: june.id } },
    { type: 'invoice.voided', data: { id: june.id, voidReason: 'Wrong address' } },
    { type: 'ban.created', data: { id: ban.id, reason: 'Too noisy', liftedAt: null } },
    { type: 'ban.lifted', data: { id: ban.id, liftedAt: expect.any(String) } },
  ];
  const bodies = (await log()).map(({ body }) => body).reverse();
  expect(bodies.map((body) => JSON.parse(body))).toMatchObject(expected);
  await expect.poll(() => receiver.requests.map(({ body }) => body).sort()).toEqual(bodies.sort());
});

test('an event commits from a snapshot while other deliveries run', async () => {
  await inSnapshot(app.db, async (trx) => {
    await trx.selectFrom('webhooks').select('id').execute();
    await sendTest();
    await expect.poll(latest).toMatchObject({ state: 'delivered' });
    await emitEvent(trx, 'invoice.issued', {});
  });
  await expect.poll(receiver.events).toMatchObject([{ type: 'test' }, { type: 'invoice.issued' }]);
});

test('nothing is queued for a change rolled back, a kind not chosen or a paused endpoint', async () => {
  const rolledBack = app.db.transaction().execute(async (trx) => {
    await emitEvent(trx, 'ban.created', {});
    throw new Error('Refused');
  });
  await expect(rolledBack).rejects.toThrow('Refused');
  await emitEvent(app.db, 'alert.opened', {});
  await app.api.patch(`/webhooks/${hook.id}`, { enabled: false });
  await emitEvent(app.db, 'ban.created', {});

  await expect(sendTest()).rejects.toThrow('paused');
  expect(await log()).toEqual([]);
});

test('a redirect is not followed, and the retry has the same id and body', async () => {
  receiver.answer = (response) => {
    const isFirst = receiver.requests.length === 1;
    response.writeHead(isFirst ? 307 : 204, { location: '/elsewhere' }).end();
  };
  const { id, body } = await sendTest();
  await expect.poll(latest).toMatchObject({ state: 'delivered', attempts: 2, lastError: null });

  const sent = { path: '/hook?token=in-the-url', body, headers: { 'webhook-id': id } };
  expect(receiver.requests).toMatchObject([sent, sent]);
});

test('a delivery is given up, can be sent again, and leaves the log when old', async () => {
  receiver.answer = (response) => response.writeHead(500).end('out of\0order');
  const { id } = await sendTest();
  await expect.poll(latest).toMatchObject({ attempts: 1 });
  for (let retry = 0; retry < 8; retry++) await deliverWebhook(app, id, new Date());
  expect(await latest()).toMatchObject({
    state: 'failed',
    attempts: 9,
    lastStatus: 500,
    lastAnswer: 'out of order',
  });

  receiver.answer = (response) => response.end();
  await app.api.post(`/webhooks/${hook.id}/deliveries/${id}/resend`);
  await expect.poll(latest).toMatchObject({ id, state: 'delivered' });

  await applyRetention(app.db, new Date(Date.now() + 29 * DAY_MS));
  expect(await log()).toHaveLength(1);
  await applyRetention(app.db, new Date(Date.now() + 31 * DAY_MS));
  expect(await log()).toEqual([]);
});

test('only the start of an answer that never ends is read', async () => {
  receiver.answer = (response) => response.write('x'.repeat(1_000_000));
  const outcome = await post({ url: receiver.url, headers: {}, body: '{}', allowPrivate: true });
  expect(outcome).toEqual({ status: 200, answer: 'x'.repeat(1024), error: null, timedOut: false });
});

test('an endpoint that hangs holds up no mail, and is then left to rest', async () => {
  receiver.answer = () => undefined;
  for (let event = 0; event < 4; event++) await emitEvent(app.db, 'ban.created', {});
  await expect.poll(() => receiver.requests).toHaveLength(1);

  const mail = { key: 'k', kind: 'alert', about: '', subject: 'Meanwhile', paragraphs: [] };
  await queueMail(app.db, { ...mail, recipients: ['ops@example.test'] });
  await expect.poll(() => smtp.received.at(-1)?.subject).toBe('Meanwhile');

  const isPutOff = ({ nextAttemptAt }) => Date.parse(nextAttemptAt) > Date.now() + 15_000;
  await expect.poll(async () => (await log()).every(isPutOff)).toBe(true);
  expect(receiver.requests).toHaveLength(1);
  expect((await log()).map(({ lastError }) => lastError)).toContain('No answer within 10 s.');
});

test('by default, a loopback server is refused and sees no connection', async () => {
  const guarded = await startApp();
  const add = (url) => guarded.api.post('/webhooks', { url, events: ['ban.created'] });
  try {
    for (const host of ['127.0.0.1', '0x7f.1', '2130706433', '[::ffff:127.0.0.1]']) {
      const url = `http://${host}:${receiver.port}/`;
      await expect(add(url)).rejects.toThrow(/422.*not a public address/);
      // As for an endpoint that was saved while private addresses were allowed.
      const { error } = await post({ url, headers: {}, body: '{}', allowPrivate: false });
      expect(error).toContain('not a public address');
    }

    const named = await add(`http://localhost:${receiver.port}/`);
    await guarded.api.post(`/webhooks/${named.id}/test`);
    await expect
      .poll(
        async () => (await guarded.api.get(`/webhooks/${named.id}/deliveries`)).items[0].lastError,
      )
      .toMatch(/^localhost resolves to .* not a public address/);
    expect(receiver.connections).toBe(0);
  } finally {
    await guarded.stop();
  }
});

test('bad endpoints are refused by field', async () => {
  const refusals = [
    [{ url: 'not a url' }, 'url: must be a URL'],
    [{ url: receiver.url.replace('http', 'ftp') }, 'url: must be a URL'],
    [{ url: receiver.url.replace('//', '//user:password@') }, 'url: must not hold'],
    [{ events: [] }, 'events: must name'],
  ];
  for (const [change, message] of refusals) {
    await expect(app.api.patch(`/webhooks/${hook.id}`, change)).rejects.toThrow(message);
  }
});
