import { finaliseDueMonths } from '@sublet/api/billing/schedule/auto-finalise';
import { alertOnBudgets } from '@sublet/api/billing/schedule/budget-alerts';
import { remindOfOverdueInvoices } from '@sublet/api/billing/schedule/reminders';
import { billingTasks } from '@sublet/api/billing/schedule/tasks';
import { startJobRunner } from '@sublet/api/platform/jobs/runner';
import { sql } from 'kysely';
import { pino } from 'pino';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { addTenants } from '../support/people.ts';
import { issueDocument, voidDocument } from './documents.fixture.ts';
import { addLease } from './lease.ts';

const log = pino({ level: 'error' });

let app;
beforeEach(async () => {
  // Without the jobs role, so that the real clock starts nothing.
  app = await startApp({ SUBLET_ROLES: 'http' });
});
afterEach(() => app.stop());

/** Three times at once, and once more. */
async function runRepeatedly(job, at) {
  const run = () => job(app.db, new Date(at), log);
  await Promise.all([run(), run(), run()]);
  await run();
}

/** It costs 30.00 EUR a month. */
async function lease(tenant, since, profile = {}) {
  await addLease(app, { tenant, stackBytes: 3000 * 1024, since: [`${since}-01T00:00:00Z`] });
  const details = { tenant_id: tenant, email: `${tenant}@tenant.example`, ...profile };
  await app.db.insertInto('billing_profiles').values(details).execute();
}

async function invoiced() {
  const rows = await app.db.selectFrom('invoices').selectAll().orderBy('position').execute();
  return rows.map(({ number, tenant_id, month }) => `${number} ${tenant_id} ${month}`);
}

const mailOf = (kind) =>
  app.db
    .selectFrom('mail_outbox')
    .selectAll()
    .where('kind', '=', kind)
    .orderBy('position')
    .execute();
const setCompany = (details) => app.db.updateTable('company').set(details).execute();

test('months are finalised once their grace has passed, except doubtful and voided ones', async () => {
  await lease('acme', '2025-05', { address: 'Demo street 2' });
  await lease('no-address', '2025-05');
  await setCompany({ name: 'Demo Devices', address: 'Demo street 1' });
  await runRepeatedly(finaliseDueMonths, '2025-07-20T00:00:00Z');
  expect(await invoiced()).toEqual([]);

  await setCompany({ auto_finalise_after_days: 3 });
  await runRepeatedly(finaliseDueMonths, '2025-07-03T23:59:59Z');
  expect(await invoiced()).toEqual(['INV-000001 acme 2025-05']);

  await voidDocument(app, await app.db.selectFrom('invoices').select('id').executeTakeFirst());
  await runRepeatedly(finaliseDueMonths, '2025-07-04T00:00:00Z');
  expect(await invoiced()).toEqual(['INV-000001 acme 2025-05', 'INV-000002 acme 2025-06']);
  expect(await mailOf('document')).toHaveLength(2);
});

test('finalising reaches back twelve months, oldest first', async () => {
  await lease('acme', '2024-01', { address: 'Demo street 2' });
  await setCompany({ name: 'Demo Devices', address: 'Demo street 1', auto_finalise_after_days: 0 });
  await runRepeatedly(finaliseDueMonths, '2025-07-01T00:00:00Z');

  const all = await invoiced();
  expect([all[0], all.at(-1)]).toEqual(['INV-000001 acme 2024-07', 'INV-000012 acme 2025-06']);
});

test('an invoice gets one reminder, of its balance, after its due day has ended', async () => {
  await addTenants(app, 'part', 'paid', 'void');
  const part = await issueDocument(app, 'part');
  const paid = await issueDocument(app, 'paid');
  await voidDocument(app, await issueDocument(app, 'void'));
  const payment = ({ id }, amount) => ({
    invoice_id: id,
    amount,
    paid_on: '2025-03-10',
    recorded_at: new Date(),
  });
  await app.db
    .insertInto('payments')
    .values([payment(part, '1000.00'), payment(paid, paid.total)])
    .execute();

  await runRepeatedly(remindOfOverdueInvoices, '2025-03-17T23:59:59Z');
  expect(await mailOf('reminder')).toEqual([]);

  await runRepeatedly(remindOfOverdueInvoices, '2025-03-18T00:00:00Z');
  expect(await mailOf('reminder')).toMatchObject([
    { about: part.id, body: expect.stringContaining('518.45 EUR is still unpaid') },
  ]);
});

test('a budget alerts once at 80% and at 100%, and again for a new budget or month', async () => {
  await lease('acme', '2025-06', { monthly_budget: '10.00' });
  await lease('unbudgeted', '2025-06');
  const alertsBy = async (at) => {
    await runRepeatedly(alertOnBudgets, at);
    return (await mailOf('budget')).map(({ subject }) => /\d+%/.exec(subject)[0]);
  };

  expect(await alertsBy('2025-06-08T23:00:00Z')).toEqual([]);
  expect(await alertsBy('2025-06-09T00:00:00Z')).toEqual(['80%']);
  expect(await alertsBy('2025-06-11T00:00:00Z')).toEqual(['80%', '100%']);
  expect(await alertsBy('2025-06-13T00:00:00Z')).toEqual(['80%', '100%']);

  await app.api.put('/tenants/acme/billing/budget', { monthlyBudget: '15' });
  expect(await alertsBy('2025-06-13T00:00:00Z')).toEqual(['80%', '100%', '80%']);
  expect(await alertsBy('2025-07-30T00:00:00Z')).toEqual(['80%', '100%', '80%', '100%']);

  const [first] = await mailOf('budget');
  expect(first.recipients).toEqual(['acme@tenant.example']);
  expect(first.body).toMatch(/reached 8\.00 EUR.*budget is 10\.00 EUR.*will cost 30\.00 EUR/s);
});

test('the runner schedules the three jobs, and runs one by its name', async () => {
  await addTenants(app, 'acme');
  await issueDocument(app, 'acme');
  const services = { db: app.db, config: app.config, log };
  const runner = startJobRunner(services, billingTasks(services));
  const scheduled = async () =>
    (await sql`SELECT identifier FROM graphile_worker._private_known_crontabs`.execute(app.db))
      .rows;
  try {
    await sql`SELECT graphile_worker.add_job('remind_of_overdue')`.execute(app.db);
    await expect.poll(() => mailOf('reminder'), { timeout: 30_000 }).toHaveLength(1);
    await expect.poll(scheduled, { timeout: 30_000 }).toHaveLength(3);
  } finally {
    await runner.stop();
  }
});
