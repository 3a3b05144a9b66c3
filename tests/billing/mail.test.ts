import { billingMailPreparers } from '@sublet/api/billing/mail/preparers';
import { queueDocumentMail } from '@sublet/api/billing/mail/queue';
import { remindOfOverdueInvoices } from '@sublet/api/billing/schedule/reminders';
import { readConfig } from '@sublet/api/platform/config';
import { deliverMail } from '@sublet/api/platform/mail/deliver';
import { queueMail } from '@sublet/api/platform/mail/outbox';
import { sql } from 'kysely';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { addTenants, addUser } from '../support/people.ts';
import { SMTP_PASSWORD, startSmtp } from '../support/smtp.ts';
import { issueDocument, pagesOf, voidDocument } from './documents.fixture.ts';
import { addLease } from './lease.ts';

const PATIENCE = { timeout: 30_000 };

let app, smtp;
beforeAll(async () => {
  smtp = await startSmtp();
  app = await startApp(smtp.settings);
  await app.db.updateTable('company').set({ email: 'billing@seller.example' }).execute();
});
beforeEach(() => {
  smtp.received.length = 0;
  Object.assign(smtp.faults, { isDown: false, losesAnswer: false });
});
afterAll(async () => {
  await app.stop();
  await smtp.stop();
});

const deliveries = async ({ id }) => (await app.api.get(`/invoices/${id}/mail`)).items;
const untilNewest = (invoice, wanted) =>
  expect.poll(async () => (await deliveries(invoice))[0], PATIENCE).toMatchObject(wanted);

async function invoiceFor(tenant, email = `${tenant}@tenant.example`) {
  await addTenants(app, tenant);
  await app.db.insertInto('billing_profiles').values({ tenant_id: tenant, email }).execute();
  return issueDocument(app, tenant);
}

/** A mail without a job, so that the test alone delivers it. */
async function unscheduled(invoice) {
  await app.db.transaction().execute(async (db) => {
    await queueDocumentMail(db, invoice.id);
    await sql`UPDATE graphile_worker._private_jobs SET run_at = 'infinity'
      WHERE payload ->> 'id' IN (SELECT id::text FROM mail_outbox WHERE about = ${invoice.id})`.execute(
      db,
    );
  });
  const [{ id }] = await deliveries(invoice);
  const deliver = (config = app.config) =>
    deliverMail({ db: app.db, config }, id, billingMailPreparers);
  return { id, deliver };
}

test("finalising mails the PDF to the tenant's users, and a dispute is mailed both ways", async () => {
  const lease = await addLease(app, {
    tenant: 'acme',
    stackBytes: 102_400,
    since: ['2025-06-01T00:00:00Z'],
  });
  const user = await addUser(app, 'tenant', 'acme');
  const invoice = await lease.finalise('2025-06');
  await untilNewest(invoice, { state: 'sent', attempts: 1, lastError: null });

  const [{ envelope, subject, text, attachments, replyTo }] = smtp.received;
  expect([envelope, subject]).toEqual([[user.email], `Invoice ${invoice.number}`]);
  expect(replyTo[0].address).toBe('billing@seller.example');
  expect(text).toContain('The total is 1.00 EUR, due by');
  expect(attachments[0].filename).toBe(`${invoice.number}.pdf`);
  expect((await pagesOf(attachments[0].content))[0]).toContain('Total 1.00 EUR');

  const { api } = await user.createToken();
  const dispute = await api.post(`/invoices/${invoice.id}/disputes`, {
    line: 'stack',
    message: '<b>Too</b>\nmuch',
  });
  await expect.poll(() => smtp.received, PATIENCE).toHaveLength(2);
  expect(smtp.received[1].envelope).toEqual(['billing@seller.example']);
  expect(smtp.received[1].text).toContain('> <b>Too</b>\n> much');

  await app.api.post(`/disputes/${dispute.id}/answer`, { reply: 'Agreed', creditAmount: '0.50' });
  await expect.poll(() => smtp.received, PATIENCE).toHaveLength(4);
  const answers = smtp.received.slice(2);
  expect(answers.map((mail) => mail.envelope)).toEqual([[user.email], [user.email]]);
  expect(answers.map((mail) => mail.subject).sort()).toEqual([
    'Credit note CN-000001',
    `Your dispute of ${invoice.number} has been answered`,
  ]);
});

test('mail waits for a server that is down, and says why', async () => {
  smtp.faults.isDown = true;
  const invoice = await invoiceFor('patient');
  await queueDocumentMail(app.db, invoice.id);
  await untilNewest(invoice, { state: 'queued', lastError: expect.stringMatching(/./) });
  expect(JSON.stringify(await deliveries(invoice))).not.toContain(SMTP_PASSWORD);

  smtp.faults.isDown = false;
  await untilNewest(invoice, { state: 'sent', lastError: null });
  expect(smtp.received).toHaveLength(1);
});

test('queued twice and delivered thrice at once, it is sent once; rolled back, never', async () => {
  const invoice = await invoiceFor('once');
  const abandoned = app.db.transaction().execute(async (db) => {
    await queueDocumentMail(db, invoice.id);
    throw new Error('Rolled back');
  });
  await expect(abandoned).rejects.toThrow('Rolled back');
  expect(await deliveries(invoice)).toEqual([]);

  const { deliver } = await unscheduled(invoice);
  await queueDocumentMail(app.db, invoice.id);
  await Promise.all([deliver(), deliver(), deliver()]);
  expect(await deliveries(invoice)).toMatchObject([{ state: 'sent', attempts: 1 }]);
  expect(smtp.received).toHaveLength(1);
});

test('every attempt has the same Message-ID, and the last gives up', async () => {
  smtp.faults.losesAnswer = true;
  const invoice = await invoiceFor('unsure');
  const { id, deliver } = await unscheduled(invoice);
  await expect(deliver()).rejects.toThrow('451');
  await app.db.updateTable('mail_outbox').set({ attempts: 16 }).where('id', '=', id).execute();
  await deliver();

  expect(smtp.received.map((mail) => mail.messageId)).toEqual(
    Array(2).fill(`<${id}@seller.example>`),
  );
  expect(await deliveries(invoice)).toMatchObject([{ state: 'failed', attempts: 17 }]);
});

test('a refused address fails at once, and sending again uses the corrected one', async () => {
  const invoice = await invoiceFor('moved', 'unknown@tenant.example');
  await queueDocumentMail(app.db, invoice.id);
  await untilNewest(invoice, {
    state: 'failed',
    attempts: 1,
    lastError: expect.stringContaining('No such mailbox'),
  });

  await app.db
    .updateTable('billing_profiles')
    .set({ email: 'new@tenant.example' })
    .where('tenant_id', '=', 'moved')
    .execute();
  await app.api.post(`/invoices/${invoice.id}/mail`);
  await untilNewest(invoice, { state: 'sent' });
  expect(smtp.received.map((mail) => mail.envelope)).toEqual([['new@tenant.example']]);
});

test('nothing is sent without a server, without an address, or once void', async () => {
  const [serverless, unaddressed, voided] = [
    await invoiceFor('a'),
    await invoiceFor('b', null),
    await invoiceFor('c'),
  ];
  await (await unscheduled(serverless)).deliver({ ...app.config, smtp: undefined });
  await queueDocumentMail(app.db, unaddressed.id);
  const waiting = await unscheduled(voided);
  await voidDocument(app, voided);
  await waiting.deliver();

  const skipped = (why) => [{ state: 'skipped', lastError: expect.stringContaining(why) }];
  expect(await deliveries(serverless)).toMatchObject(skipped('SUBLET_SMTP_URL'));
  expect(await deliveries(unaddressed)).toMatchObject(skipped('no email address'));
  expect(await deliveries(voided)).toMatchObject(skipped('voided'));
  expect((await app.api.send('POST', `/invoices/${voided.id}/mail`)).status).toBe(409);
  expect(smtp.received).toEqual([]);
});

test('a tenant that was sent an invoice is told when it is voided', async () => {
  const invoice = await invoiceFor('told');
  await queueDocumentMail(app.db, invoice.id);
  await untilNewest(invoice, { state: 'sent' });
  await app.api.post(`/invoices/${invoice.id}/void`, { reason: 'Wrong address' });
  await untilNewest(invoice, { kind: 'void', state: 'sent' });
  expect(smtp.received[1].text).toContain('> Wrong address');
});

test("users' text adds no header, recipient or markup", async () => {
  await queueMail(app.db, {
    key: 'inert',
    kind: 'test',
    about: 'nothing',
    recipients: ['one@tenant.example'],
    subject: 'キマイ\r\nBcc: two@tenant.example',
    paragraphs: ['<b>x</b>', '.', 'the end'],
  });
  await expect.poll(() => smtp.received, PATIENCE).toHaveLength(1);

  const [{ envelope, subject, text, html }] = smtp.received;
  expect(envelope).toEqual(['one@tenant.example']);
  expect(subject).toBe('キマイ Bcc: two@tenant.example');
  expect(text).toContain('<b>x</b>\n\n.\n\nthe end');
  expect(html).toBeUndefined();
});

test('a job that a killed process left locked is picked up within minutes', async () => {
  const invoice = await invoiceFor('orphan');
  const { id } = await unscheduled(invoice);
  await app.stopApi();
  await sql`UPDATE graphile_worker._private_jobs
    SET run_at = now(), attempts = 1, locked_by = 'pool-dead', locked_at = now() - interval '4 minutes'
    WHERE payload ->> 'id' = ${id}`.execute(app.db);
  await app.startApi();

  await untilNewest(invoice, { state: 'sent' });
});

test('a reminder carries the PDF, unless the invoice is paid while it waits', async () => {
  const [unpaid, paid] = [await invoiceFor('unpaid'), await invoiceFor('paid')];
  await app.stopApi();
  await remindOfOverdueInvoices(app.db, new Date());
  const payment = { amount: paid.total, paid_on: '2025-04-01', recorded_at: new Date() };
  await app.db
    .insertInto('payments')
    .values({ invoice_id: paid.id, ...payment })
    .execute();
  await app.startApi();

  await untilNewest(paid, { kind: 'reminder', state: 'skipped' });
  await untilNewest(unpaid, { kind: 'reminder', state: 'sent' });
  const reminder = smtp.received.find(({ subject }) => subject.includes(unpaid.number));
  expect(reminder.attachments[0].filename).toBe(`${unpaid.number}.pdf`);
});

test('bad mail settings are refused by name, without the password', () => {
  const read = (settings) => () => readConfig({ ...app.env, ...settings });
  expect(read({ SUBLET_MAIL_FROM: '' })).toThrow('SUBLET_MAIL_FROM: must be set');
  expect(read({ SUBLET_MAIL_FROM: 'Billing' })).toThrow('SUBLET_MAIL_FROM: must be an address');
  for (const url of ['smtp://', `http://sublet:${SMTP_PASSWORD}@127.0.0.1`]) {
    expect(read({ SUBLET_SMTP_URL: url })).toThrow('SUBLET_SMTP_URL: must be a URL');
    expect(read({ SUBLET_SMTP_URL: url })).not.toThrow(SMTP_PASSWORD);
  }
});
