import { sumOfUnits, unitsOf } from '@sublet/api/pricing/rules/exact';
import { parse } from 'csv-parse/sync';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { addTenants, addUser } from '../support/people.ts';
import {
  creditLine,
  download,
  issueDocument,
  lateLine,
  ratedLines,
  voidDocument,
} from './documents.fixture.ts';

const FILES = ['/invoices.csv', '/invoices/focus.csv'];

const NEVER_NULL_IN_FOCUS = `BilledCost BillingAccountId BillingCurrency BillingPeriodEnd
  BillingPeriodStart ChargeCategory ChargePeriodEnd ChargePeriodStart ContractedCost EffectiveCost
  InvoiceIssuerName ListCost ProviderName PublisherName ServiceCategory ServiceName`.split(/\s+/);

let app, voided, invoice, note, rivals;
beforeAll(async () => {
  app = await startApp();
  await addTenants(app, 'acme', 'rival', 'busy');
  voided = await issueDocument(app, 'acme', { month: '2025-01' });
  await voidDocument(app, voided);
  const lines = [...ratedLines(), lateLine('2024-12', '5.00')];
  invoice = await issueDocument(app, 'acme', { lines, buyer: { name: '=1+1' } });
  note = await issueDocument(app, 'acme', { credits: invoice, lines: [creditLine('-5.00')] });
  rivals = await issueDocument(app, 'rival', { buyer: { name: 'キマイ, "Rival"' } });
});
afterAll(() => app.stop());

async function rowsOf(path, token) {
  return parse(await (await download(app, path, token)).text(), { columns: true });
}

const distinct = (rows, column) => [...new Set(rows.map((row) => row[column]))];
const centsIn = (rows, column) => sumOfUnits(rows.map((row) => unitsOf(row[column] || '0', 2)));

test('the CSV has a row for each line, and its columns sum', async () => {
  const rows = await rowsOf(`/invoices.csv?invoice=${invoice.id}`);

  expect(rows.map((row) => row.amount)).toEqual(['20.00', '2.00', '1250.00', '4.01', '5.00']);
  expect(rows.at(-1)).toMatchObject({
    month: '2025-02',
    usage_month: '2024-12',
    correction: 'late',
  });
  expect(centsIn(rows, 'document_total')).toBe(unitsOf(invoice.total, 2));
  expect(await rowsOf(`/invoices.csv?invoice=${voided.id}`)).toContainEqual(
    expect.objectContaining({ voided_on: '2025-03-03' }),
  );
});

test('a name stays text, and a negative amount a number', async () => {
  const [lines, focus] = await Promise.all(FILES.map((file) => rowsOf(`${file}?to=2025-02`)));

  expect(distinct(lines, 'buyer')).toEqual(['Demo Tenant', "'=1+1", 'キマイ, "Rival"']);
  expect(distinct(focus, 'BillingAccountName')).toContain("'=1+1");
  expect(distinct(lines, 'amount')).toContain('-5.00');
  expect(distinct(focus, 'BilledCost')).toContain('-5.00');
});

test('FOCUS sums to each total, leaves out what is void, and fills the required columns', async () => {
  const rows = await rowsOf('/invoices/focus.csv?tenant=acme');

  expect(distinct(rows, 'InvoiceId')).toEqual([invoice.number, note.number]);
  for (const { number, total } of [invoice, note]) {
    const own = rows.filter((row) => row.InvoiceId === number);
    expect(centsIn(own, 'BilledCost')).toBe(unitsOf(total, 2));
  }
  for (const row of rows) expect(NEVER_NULL_IN_FOCUS.filter((column) => !row[column])).toEqual([]);
  expect(rows[2]).toMatchObject({
    ConsumedQuantity: '312500000000',
    PricingQuantity: '312500',
    PricingUnit: '1000000 Ticks',
    ChargePeriodEnd: '2025-03-01T00:00:00Z',
  });
});

test('FOCUS classes late usage and credits as corrections of their own months', async () => {
  const rows = await rowsOf('/invoices/focus.csv?tenant=acme');
  const classes = rows.map((row) => [
    row.ChargeCategory,
    row.ChargeClass,
    row.ChargePeriodStart.slice(0, 7),
    row.BillingPeriodStart.slice(0, 7),
  ]);

  expect(classes).toEqual([
    ['Usage', '', '2025-02', '2025-02'],
    ['Purchase', '', '2025-02', '2025-02'],
    ['Usage', '', '2025-02', '2025-02'],
    ['Usage', '', '2025-02', '2025-02'],
    ['Usage', 'Correction', '2024-12', '2025-02'],
    ['Tax', '', '2024-12', '2025-02'],
    ['Credit', 'Correction', '2025-02', '2025-03'],
    ['Tax', 'Correction', '2025-02', '2025-03'],
  ]);
});

test('months filter, and a range that runs backwards is refused', async () => {
  const january = await rowsOf('/invoices.csv?from=2025-01&to=2025-01');
  expect(distinct(january, 'number')).toEqual([voided.number]);

  const { status, body } = await app.api.send('GET', '/invoices.csv?from=2025-02&to=2025-01');
  expect([status, body.detail]).toEqual([422, 'to: must not be before from']);
});

test('an export longer than one batch has every document once', async () => {
  const first = await issueDocument(app, 'busy', { month: '2025-03' });
  const credit = { month: '2025-03', credits: first, lines: [creditLine('-0.01')] };
  const numbers = [];
  for (let n = 0; n < 205; n += 1) numbers.push((await issueDocument(app, 'busy', credit)).number);

  const rows = await rowsOf('/invoices.csv?from=2025-03');
  expect(rows.filter(({ kind }) => kind === 'credit_note').map((row) => row.number)).toEqual(
    numbers,
  );
});

test.each(FILES)("a tenant reaches nothing of another's through %s", async (file) => {
  const { token } = await (await addUser(app, 'tenant', 'acme')).createToken();

  const rows = await rowsOf(file, token);
  expect([...new Set(rows.map((row) => row.tenant ?? row.BillingAccountId))]).toEqual(['acme']);
  for (const filter of ['tenant=rival', 'tenant=nobody', `invoice=${rivals.id}`]) {
    expect((await download(app, `${file}?${filter}`, token)).status).toBe(404);
  }
});
