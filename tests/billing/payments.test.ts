import { readInvoice } from '@sublet/api/billing/invoices/read';
import { readReceivables } from '@sublet/api/billing/invoices/receivables';
import { invoice as invoiceSchema } from '@sublet/schemas/http/invoices';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { addCustomer, refusal } from '../pricing/fixture.ts';
import { startApp } from '../support/app.ts';
import { asTenant } from '../support/people.ts';

let app;
beforeAll(async () => {
  app = await startApp();
});
afterAll(() => app.stop());

async function addInvoice(tenant, settings = {}) {
  const customer = await addCustomer(app, tenant, settings);
  return { ...(await customer.invoice()), customer };
}

const read = async (path) => invoiceSchema.parse(await app.api.get(path));
const pay = (path, amount, paidOn = '2025-02-10') =>
  refusal(app.api.send('POST', `${path}/payments`, { amount, paidOn }));
const sendCredit = (path, line, amount) =>
  app.api.send('POST', `${path}/credit-notes`, { line, amount, reason: 'Goodwill' });
const credit = async (path, line, amount) =>
  invoiceSchema.parse((await sendCredit(path, line, amount)).body);
const makeVoid = (path) => refusal(app.api.send('POST', `${path}/void`, { reason: 'A mistake' }));

describe('payments', () => {
  test('settle an invoice, and removing one opens it again', async () => {
    const { path } = await addInvoice('payer');
    await pay(path, '10');
    expect(await read(path)).toMatchObject({
      state: 'open',
      balance: '100.00',
      payments: [{ amount: '10.00', paidOn: '2025-02-10' }],
    });

    await pay(path, '100.00');
    const paid = await read(path);
    expect(paid).toMatchObject({ state: 'paid', balance: '0.00' });

    await app.api.delete(`${path}/payments/${paid.payments[0].id}`);
    expect(await read(path)).toMatchObject({ state: 'open', balance: '10.00' });
  });

  test('are refused by field', async () => {
    const { path } = await addInvoice('sloppy', { currency: 'JPY' });
    expect(await pay(path, '0')).toBe('422 amount');
    expect(await pay(path, '1.5')).toBe('422 amount');
    expect(await pay(path, '111')).toBe('409 amount');
    expect(await pay(path, '1', '2025-02-30')).toBe('422 paidOn');
    expect(await pay(path, '1', '2199-01-01')).toBe('422 paidOn');
    expect(await read(path)).toMatchObject({ balance: '110', payments: [] });
  });

  test('never pass the balance when they race', async () => {
    const { path } = await addInvoice('eager');
    const outcomes = await Promise.all(Array.from({ length: 10 }, () => pay(path, '50')));
    expect(outcomes.filter((outcome) => outcome === '201')).toHaveLength(2);
    expect((await read(path)).balance).toBe('10.00');
  });
});

test('an invoice is overdue once its due day has ended, and receivables say so', async () => {
  const { id, path } = await addInvoice('slow', { currency: 'KWD' });
  await pay(path, '10');
  const lastInstant = new Date(`${(await read(path)).dueOn}T23:59:59.999Z`);
  const nextInstant = new Date(lastInstant.getTime() + 1);
  const owedAt = async (now) =>
    (await readReceivables(app.db, now)).currencies.find(({ currency }) => currency === 'KWD');

  expect((await readInvoice(app.db, null, id, lastInstant)).state).toBe('open');
  expect((await readInvoice(app.db, null, id, nextInstant)).state).toBe('overdue');
  expect(await owedAt(nextInstant)).toMatchObject({
    open: '0.000',
    overdue: '100.000',
    overdueCount: 1,
  });
  expect((await app.api.get('/receivables')).currencies).toContainEqual({
    currency: 'KWD',
    open: '100.000',
    openCount: 1,
    overdue: '0.000',
    overdueCount: 0,
  });
});

test('voiding waits for payments to go, takes credit notes along, and frees the month', async () => {
  const { path, number, customer } = await addInvoice('redo');
  await credit(path, 'stack', '5');
  await pay(path, '1');
  expect(await makeVoid(path)).toBe('409 id');

  await app.api.delete(`${path}/payments/${(await read(path)).payments[0].id}`);
  expect(await makeVoid(path)).toBe('200');
  expect(await read(path)).toMatchObject({
    state: 'void',
    balance: '0.00',
    voidReason: 'A mistake',
    creditNotes: [{ state: 'void' }],
  });
  expect([
    await makeVoid(path),
    await pay(path, '1'),
    await refusal(sendCredit(path, 'stack', '1')),
  ]).toEqual(Array(3).fill('409 id'));

  const again = await customer.invoice();
  expect(again.number).not.toBe(number);
  expect(again.total).toBe('110.00');
});

describe('a credit note', () => {
  test('names its invoice, carries its tax, and lowers its balance until it is void', async () => {
    const { id, number, path } = await addInvoice('taxed', { taxPercent: '19' });
    await app.api.put('/tenants/taxed/billing/terms', {
      taxPercent: '7',
      taxNote: null,
      paymentTermsDays: null,
    });

    const note = await credit(path, 'placement', '50');
    expect(note).toMatchObject({
      kind: 'credit_note',
      state: 'issued',
      total: '-59.50',
      dueOn: null,
      credits: { id, number },
      document: {
        corrects: [number],
        lines: [{ kind: 'credit', amount: '-50.00', taxRate: '19' }],
      },
    });
    expect(await read(path)).toMatchObject({
      balance: '71.40',
      creditable: { placement: '50.00' },
    });
    expect((await app.api.get(`/invoices/${note.id}/mail`)).items).toHaveLength(1);
    expect(await pay(`/invoices/${note.id}`, '1')).toBe('409 id');

    await makeVoid(`/invoices/${note.id}`);
    expect(await read(path)).toMatchObject({
      balance: '130.90',
      creditable: { placement: '100.00' },
    });
  });

  test('never passes what remains of its line, also in a race', async () => {
    const { path } = await addInvoice('greedy');
    const outcomes = await Promise.all(
      [1, 2, 3, 4].map(() => refusal(sendCredit(path, 'stack', '4'))),
    );
    expect(outcomes.sort()).toEqual(['201', '201', '409 amount', '409 amount']);
    expect(await refusal(sendCredit(path, 'constructor', '1'))).toBe('422 line');
  });

  test('never passes the subtotal of an invoice that a maximum has cut', async () => {
    const { invoice } = await addCustomer(app, 'capped');
    const [{ terms }] = (await app.api.get('/plans/capped-plan')).versions;
    await app.api.put('/plans/capped-plan/versions/2000-01', {
      terms: { ...terms, maximum: '30' },
    });
    const { path } = await invoice();

    expect(await refusal(sendCredit(path, 'placement', '30.01'))).toBe('409 amount');
    expect(await refusal(sendCredit(path, 'maximum', '1'))).toBe('409 amount');
    await credit(path, 'placement', '30');
    expect(await read(path)).toMatchObject({ state: 'paid', balance: '0.00' });
  });

  test('in parts gives back exactly the tax that was charged', async () => {
    const { path } = await addInvoice('pieces', { taxPercent: '25' });
    // Rounded alone, each would give back half a cent too much.
    for (const amount of ['0.02', '9.98']) await credit(path, 'stack', amount);
    for (const amount of ['0.02', '99.98']) await credit(path, 'placement', amount);
    expect((await read(path)).balance).toBe('0.00');
  });

  test('is not undone by late usage', async () => {
    const { run, invoice } = await addCustomer(app, 'late');
    await run(20_000_000, '2025-01-15T00:00:00Z');
    const january = await invoice('2025-01');
    await credit(january.path, 'ticks:standard', '20');
    await run(3_000_000, '2025-01-30T00:00:00Z');

    const { document } = await read((await invoice('2025-02')).path);
    expect(document.lines.filter(({ correction }) => correction)).toMatchObject([
      { month: '2025-01', amount: '3.00' },
    ]);
    expect((await read(january.path)).balance).toBe('110.00');
  });
});

test('the list is newest first, filters, pages, and shows a tenant only its own', async () => {
  const other = await addInvoice('neighbour');
  const first = await addInvoice('lister');
  const second = await first.customer.invoice('2025-02');
  const note = await credit(first.path, 'stack', '1');
  await pay(second.path, '110');
  const lister = await asTenant(app, 'lister');
  const ids = async (query, api = lister) =>
    (await api.get(`/invoices?${query}`)).items.map(({ id }) => id);

  expect(await ids('')).toEqual([note.id, second.id, first.id]);
  expect(await ids('state=paid')).toEqual([second.id]);
  expect(await ids('kind=invoice&month=2025-01')).toEqual([first.id]);
  expect(await ids(`search=${note.number.toLowerCase()}`)).toEqual([note.id]);
  expect(await ids('search=%25')).toEqual([]);
  expect(await ids(`cursor=${(await lister.get('/invoices?limit=2')).nextCursor}`)).toEqual([
    first.id,
  ]);

  expect(await ids('tenant=neighbour', app.api)).toEqual([other.id]);
  expect(await ids('tenant=neighbour')).toEqual([]);
  expect(await ids(`search=${other.number}`)).toEqual([]);
  expect(await refusal(lister.send('GET', other.path))).toBe('404');
});
