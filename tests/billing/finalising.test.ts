import { closeMonth } from '@sublet/api/billing/month-end/close';
import { monthOf } from '@sublet/schemas/months';
import { sql } from 'kysely';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { addLease } from './lease.ts';

const MONTH = '2026-06';
const since = ['2026-06-01T00:00:00Z'];

let app;
beforeEach(async () => {
  app = await startApp({ SUBLET_LOG_LEVEL: 'silent' });
});
afterEach(() => app.stop());

const lease = (tenant) => addLease(app, { tenant, stackBytes: 102_400, since });
const finalise = (tenant, month = MONTH) => app.api.send('POST', '/invoices', { tenant, month });
const firstNumbers = (count) =>
  Array.from({ length: count }, (_, n) => `INV-${String(n + 1).padStart(6, '0')}`);

async function numbers() {
  const rows = await app.db.selectFrom('invoices').select('number').orderBy('position').execute();
  return rows.map(({ number }) => number);
}

test('twenty finalisations of one month at once make one invoice', async () => {
  await lease('raced');
  const answers = await Promise.all(Array.from({ length: 20 }, () => finalise('raced')));
  expect(answers.filter(({ status }) => status === 201)).toHaveLength(1);
  expect(new Set(answers.map(({ body }) => JSON.stringify(body))).size).toBe(1);
  expect(await numbers()).toEqual(firstNumbers(1));
});

test('twenty tenants at once, while the month is closed too, leave no duplicate and no gap', async () => {
  const tenants = Array.from({ length: 20 }, (_, n) => `tenant-${n}`);
  for (const tenant of tenants) await lease(tenant);
  const closing = app.api.post('/invoices/close-month', { month: MONTH });
  const answers = await Promise.all(tenants.map((tenant) => finalise(tenant)));

  expect((await closing).skipped).toEqual([]);
  expect(answers.map(({ body }) => body.number).sort()).toEqual(firstNumbers(20));
  expect(await numbers()).toEqual(firstNumbers(20));
});

test('a crash after the number is taken gives it back, and stops no other tenant', async () => {
  for (const tenant of ['a', 'b', 'c']) {
    await (await lease(tenant)).run(1000, '2026-06-20T00:00:00Z');
  }
  await sql`
    CREATE FUNCTION crash() RETURNS trigger LANGUAGE plpgsql
      AS $$ BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); RETURN NEW; END $$;
    CREATE TRIGGER crash BEFORE INSERT ON invoice_ticks FOR EACH ROW
      WHEN (NEW.task_id = 'b-task') EXECUTE FUNCTION crash()`.execute(app.db);

  expect(await app.api.post('/invoices/close-month', { month: MONTH })).toMatchObject({
    finalised: [{ tenant: 'a' }, { tenant: 'c', number: 'INV-000002' }],
    skipped: [{ tenant: 'b' }],
  });
  expect((await finalise('b')).status).toBe(503);

  await sql`DROP TRIGGER crash ON invoice_ticks`.execute(app.db);
  expect((await finalise('b')).status).toBe(201);
  expect(await numbers()).toEqual(firstNumbers(3));
  expect((await app.api.get('/audit?action=invoice.finalise')).items).toHaveLength(3);
});

test('drafts take no number, and a void invoice keeps its own', async () => {
  const { bill } = await lease('voids');
  await bill(MONTH);
  await app.api.get(`/drafts?month=${MONTH}`);
  const { body } = await finalise('voids');
  await app.api.post(`/invoices/${body.id}/void`, { reason: 'A mistake' });
  expect((await bill(MONTH)).state).toBe('draft');
  expect((await finalise('voids')).status).toBe(201);
  expect(await numbers()).toEqual(firstNumbers(2));
  expect((await bill(MONTH)).notes[0]).toBe('This replaces INV-000001, which is void.');
});

test('a restored tenant owes no minimum for the months that it was archived', async () => {
  const { bill } = await lease('away');
  const { versions } = await app.api.get('/plans/default');
  await app.api.put('/plans/default/versions/2026-01', {
    terms: { ...versions[0].terms, minimum: '50' },
  });
  await app.api.post('/tenants/away/archive');
  // Archiving happens at the present, so the test moves it into June.
  await sql`
    UPDATE tenants SET archived_at = '2026-06-20';
    UPDATE placements SET until = '2026-06-20'`.execute(app.db);
  await app.api.post('/tenants/away/restore');

  const months = [MONTH, '2026-07', monthOf(new Date())];
  const bills = await Promise.all(months.map(bill));
  expect(bills.map(({ total }) => total)).toEqual(['50.00', '0.00', '50.00']);
});

test('the database itself refuses to change a final invoice', async () => {
  await (await lease('fixed')).run(1000, '2026-06-20T00:00:00Z');
  await finalise('fixed');
  const attempt = (statement) => sql.raw(statement).execute(app.db);

  for (const statement of [
    'UPDATE invoices SET total = 0',
    `UPDATE invoices SET number = 'INV-9'`,
    `UPDATE invoices SET document = jsonb_set(document, '{buyer,name}', '"x"')`,
    `UPDATE invoices SET voided_at = now(), void_reason = 'x', rating = '{}'`,
    'DELETE FROM invoices',
    'TRUNCATE invoices CASCADE',
    `UPDATE invoice_ticks SET ticks = '{1}'`,
    'DELETE FROM invoice_ticks',
    `INSERT INTO invoice_ticks SELECT id, 'x', 'x', 'x', '{1}', '{1}' FROM invoices`,
    `UPDATE invoices SET basis = NULL`,
    'UPDATE invoice_epochs SET ticks = 1',
    'DELETE FROM invoice_epochs',
    'TRUNCATE invoice_epochs',
    `INSERT INTO invoice_epochs SELECT id, 'x', 'x', 'x', 'x', 'x', 1, 1 FROM invoices`,
  ]) {
    await expect(attempt(statement), statement).rejects.toThrow('cannot be changed');
  }
  await attempt(`UPDATE invoices SET voided_at = now(), void_reason = 'x'`);
  await expect(attempt('UPDATE invoices SET voided_at = NULL, void_reason = NULL')).rejects.toThrow(
    'cannot be changed',
  );
});

test.each([
  ['month', { tenant: 'early', month: monthOf(new Date()) }],
  ['month', { tenant: 'early', month: '2026-13' }],
  ['tenant', { tenant: 'nobody', month: MONTH }],
])('a bad %s is refused', async (field, body) => {
  await lease('early');
  const answer = await app.api.send('POST', '/invoices', body);
  expect([answer.status, answer.body.errors[0].field]).toEqual([422, field]);
});

test('corrections alone make an invoice, or a credit note when they are negative', async () => {
  const { run } = await addLease(app, { tenant: 'bulk', since });
  const { versions } = await app.api.get('/plans/default');
  const bands = [
    { upTo: '15', unitPrice: '10' },
    { upTo: null, unitPrice: '5' },
  ];
  const terms = { ...versions[0].terms, ticks: { standard: { model: 'volume', bands } } };
  await app.api.put('/plans/default/versions/2026-01', { terms });

  await run(15, '2026-06-20T00:00:00Z');
  expect((await finalise('bulk')).body.total).toBe('150.00');
  await run(1, '2026-06-20T00:00:00Z');
  expect((await finalise('bulk', '2026-07')).body).toMatchObject({
    kind: 'credit_note',
    number: 'CN-000001',
    total: '-70.00',
  });
  await run(2, '2026-06-20T00:00:00Z');
  expect((await finalise('bulk', '2026-08')).body).toMatchObject({
    kind: 'invoice',
    number: 'INV-000002',
    total: '10.00',
  });
});

test('drafts warn, and automatic finalising leaves the doubtful ones', async () => {
  const details = { address: '1 Test Street', country: 'BE', vatId: null, email: null };
  await app.api.put('/company', {
    name: 'Test company',
    ...details,
    paymentTermsDays: 30,
    paymentInstructions: null,
    autoFinaliseAfterDays: null,
  });
  const tenants = {};
  for (const id of ['clean', 'held', 'nameless', 'overfull', 'silent', 'voided']) {
    tenants[id] = await lease(id);
    if (id !== 'nameless') {
      await app.api.put(`/tenants/${id}/billing/details`, { ...details, legalName: null });
    }
    if (id !== 'silent') await tenants[id].run(3_000_000, '2026-06-20T00:00:00Z', { hours: 1 });
  }
  await tenants.held.run(9_000_000, '2026-06-21T00:00:00Z', { hours: 1 });
  await tenants.overfull.run(700_000, '2026-06-20T00:00:00Z', { hours: 1 });
  const { id } = await tenants.voided.finalise(MONTH);
  await app.api.post(`/invoices/${id}/void`, { reason: 'A mistake' });

  const draftsBefore = (await app.api.get(`/drafts?month=${MONTH}`)).items;
  const closed = await closeMonth(app.db, MONTH, {
    now: new Date(),
    automatic: true,
    actor: 'test',
  });
  const { items, open, invoiced } = await app.api.get(`/drafts?month=${MONTH}`);
  const kinds = (drafts, tenant) =>
    drafts.find((draft) => draft.tenant === tenant).warnings.map(({ kind }) => kind);

  expect(kinds(draftsBefore, 'clean')).toEqual([]);
  expect(kinds(draftsBefore, 'held')).toEqual(['held_usage']);
  expect(kinds(draftsBefore, 'silent')).toEqual(['silent_devices', 'unconfirmed_placements']);
  expect(kinds(items, 'nameless')).toEqual(['missing_details']);
  expect(kinds(items, 'overfull')).toEqual(['overfull_hours']);
  expect(closed.skipped.map(({ tenant }) => tenant)).toEqual(['nameless', 'overfull', 'voided']);
  expect([open, invoiced]).toEqual([3, 3]);

  await tenants.clean.run(3_000_000, '2026-06-20T00:00:00Z', { hours: 1 });
  const july = await closeMonth(app.db, '2026-07', {
    now: new Date(),
    automatic: true,
    actor: 'test',
  });
  expect(july.skipped[0]).toEqual({
    tenant: 'clean',
    reason: expect.stringContaining('more ticks'),
  });
});
