import { planDetail, planPreview, tenantPlans } from '@sublet/schemas/http/plans';
import { addMonths, monthOf } from '@sublet/schemas/months';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { addTenants, asTenant } from '../support/people.ts';
import { addCustomer, addPlan, refusal, termsWith, unit } from './fixture.ts';

let app;
beforeAll(async () => {
  app = await startApp();
});
afterAll(() => app.stop());

const refused = (method, path, body?) => refusal(app.api.send(method, path, body));
const readPlan = async (id) => planDetail.parse(await app.api.get(`/plans/${id}`));
const graduated = (...bands) => ({ model: 'graduated', bands });
const band = (upTo, more = {}) => ({ upTo, unitPrice: '1', ...more });
const spotOnly = termsWith({ ticks: { spot: unit('1') } });

describe('previews', () => {
  test.each([
    ['EUR', '0.005', '0.01'],
    ['JPY', '2.5', '3'],
    ['KWD', '0.0005', '0.001'],
  ])('a price in %s is rounded to its digits', async (currency, unitPrice, amount) => {
    const request = { currency, price: unit(unitPrice), quantity: '1', ignored: true };
    expect(await app.api.post('/prices/preview', request)).toMatchObject({ amount });
  });

  test('usage and fees are rounded once, together', async () => {
    const price = graduated(band(null, { unitPrice: '0.004', flatFee: '2.004' }));
    expect(
      await app.api.post('/prices/preview', { currency: 'EUR', price, quantity: '1' }),
    ).toEqual({
      amount: '2.01',
      steps: [{ label: 'All units', quantity: '1', unitPrice: '0.004', per: '1' }],
      fees: '2.00',
    });
  });

  test("a plan's preview has the lines that a bill would", async () => {
    const request = { currency: 'EUR', terms: termsWith({ minimum: '50' }) };
    const quantities = { 'ticks:standard': '2500000', stack: '1.5' };
    const { lines, subtotal } = planPreview.parse(
      await app.api.post('/plans/preview', { ...request, quantities }),
    );

    expect(lines.map(({ id, amount }) => `${id} ${amount}`)).toEqual([
      'ticks:standard 2.50',
      'stack 15.00',
      'minimum 32.50',
    ]);
    expect(subtotal).toBe('50.00');
    expect(await refused('POST', '/plans/preview', { ...request, quantities: { heap: '1' } })).toBe(
      '422 quantities.heap',
    );
  });
});

describe('a bad plan', () => {
  beforeAll(() => addPlan(app, 'sound'));

  test.each([
    ['terms.stack.bands.1.upTo', { stack: graduated(band('10'), band('5'), band(null)) }],
    ['terms.stack.bands.0.upTo', { stack: graduated(band('10')) }],
    ['terms.code.unitPrice', { code: unit('-1') }],
    ['terms.ticks.gold', { ticks: { gold: unit('1') } }],
    ['terms.minimum', { minimum: '10', maximum: '9.99' }],
    ['terms.minimum terms.maximum', { minimum: '0.001', maximum: '9.999' }],
    ['terms.memory.bands.0.flatFee', { memory: graduated(band(null, { flatFee: '0.001' })) }],
  ])('is refused at %s wherever it is sent, and nothing is saved', async (fields, change) => {
    const terms = termsWith(change);
    const before = await readPlan('sound');

    expect([
      await refused('POST', '/plans', { id: 'bad', name: 'Bad', currency: 'EUR', terms }),
      await refused('PUT', '/plans/sound/versions/2030-01', { terms }),
      await refused('POST', '/plans/preview', { currency: 'EUR', terms, quantities: {} }),
    ]).toEqual(Array(3).fill(`422 ${fields}`));
    expect(await refused('GET', '/plans/bad')).toBe('404');
    expect(await readPlan('sound')).toEqual(before);
  });

  test.each([
    ['422 currency', { currency: 'ABC' }],
    ['422 terms.minimum', { currency: 'JPY', terms: termsWith({ minimum: '0.5' }) }],
    ['422 id', { id: 'default-usd' }],
    ['409 id', { id: 'sound' }],
  ])('gets %s', async (outcome, change) => {
    const plan = { id: 'bad', name: 'Bad', currency: 'EUR', terms: termsWith(), ...change };
    expect(await refused('POST', '/plans', plan)).toBe(outcome);
    expect(await refused('GET', '/plans/bad')).toBe('404');
  });
});

test('tenants that arrive together in a new currency share one copy of the default plan', async () => {
  const ids = ['yen-1', 'yen-2', 'yen-3', 'yen-4'];
  await Promise.all(ids.map((id) => app.api.post('/tenants', { id, name: id, currency: 'JPY' })));

  const { versions } = await readPlan('default');
  expect(await readPlan('default-jpy')).toMatchObject({
    currency: 'JPY',
    tenantCount: 4,
    versions,
  });
  expect(await refused('DELETE', '/plans/default-jpy')).toBe('409 id');
});

test('a version prices the months from its own on, until it is removed', async () => {
  const { bill } = await addCustomer(app, 'rising');
  await app.api.put('/plans/rising-plan/versions/2025-03', {
    terms: termsWith({ placement: unit('200') }),
  });
  expect((await bill('2025-02')).subtotal).toBe('110.00');
  expect((await bill('2025-04')).subtotal).toBe('210.00');

  await app.api.delete('/plans/rising-plan/versions/2025-03');
  expect((await bill('2025-04')).subtotal).toBe('110.00');
  expect(await refused('DELETE', '/plans/rising-plan/versions/2025-03')).toBe('404');
  expect(await refused('DELETE', '/plans/rising-plan/versions/2000-01')).toBe('409 month');
});

test('nothing starts in or before an invoiced month, until the invoice is void', async () => {
  const { invoice, task } = await addCustomer(app, 'closed');
  const version = { terms: termsWith({ minimum: '1' }) };
  await app.api.put('/plans/closed-plan/versions/2025-02', version);
  await app.api.post('/devices', { id: 'latecomer' });
  const { path } = await invoice('2025-03');
  const attempts = async () => [
    await refused('PUT', '/plans/closed-plan/versions/2025-03', version),
    await refused('PUT', '/plans/closed-plan/versions/2024-12', version),
    await refused('DELETE', '/plans/closed-plan/versions/2025-02'),
    await refused('PUT', '/tenants/closed/plans/2025-03', { plan: 'default' }),
    await refused('POST', '/placements', {
      task,
      device: 'latecomer',
      since: '2025-03-31T23:59:59Z',
    }),
  ];

  const before = await readPlan('closed-plan');
  expect(before.lastInvoicedMonth).toBe('2025-03');
  expect(await attempts()).toEqual([...Array(4).fill('409 month'), '409 since']);
  expect(await readPlan('closed-plan')).toEqual(before);
  await app.api.put('/plans/closed-plan/versions/2025-04', version);

  await app.api.post(`${path}/void`, { reason: 'Wrong prices' });
  expect(await attempts()).toEqual(['200', '200', '204', '200', '201']);
});

describe('a tier without a price', () => {
  test('cannot come about under a placed task', async () => {
    await addCustomer(app, 'busy');
    await addPlan(app, 'spot-only', { terms: spotOnly });
    const before = await readPlan('busy-plan');

    expect(await refused('PUT', '/plans/busy-plan/versions/2090-01', { terms: spotOnly })).toBe(
      '409 terms.ticks.standard',
    );
    expect(await refused('PUT', '/tenants/busy/plans/2090-01', { plan: 'spot-only' })).toBe(
      '409 plan',
    );
    expect(await refused('PATCH', '/tasks/busy-task', { tier: 'spot' })).toBe('409 tier');
    expect(await readPlan('busy-plan')).toEqual(before);
    expect((await app.api.get('/tenants/busy/plans')).items).toHaveLength(1);
    expect((await app.api.get('/tasks/busy-task')).tier).toBe('standard');
  });

  test('cannot be placed, even if only a later version lacks the price', async () => {
    await addCustomer(app, 'keen');
    await app.api.post('/tasks', { id: 'cheap', tenant: 'keen', tier: 'spot' });
    const place = () => refused('POST', '/placements', { task: 'cheap', device: 'keen-0' });
    const both = { terms: termsWith({ ticks: { spot: unit('1'), standard: unit('1') } }) };
    const thisMonth = `/plans/keen-plan/versions/${monthOf(new Date())}`;
    expect(await place()).toBe('409 task');

    await app.api.put(thisMonth, both);
    await app.api.put('/plans/keen-plan/versions/2090-01', { terms: termsWith() });
    expect(await place()).toBe('409 task');

    await app.api.delete('/plans/keen-plan/versions/2090-01');
    expect(await place()).toBe('201');
    expect(await refused('DELETE', thisMonth)).toBe('409 month');
  });
});

test('a change of plan can be scheduled and taken back, which frees the plan to be deleted', async () => {
  await addTenants(app, 'mover');
  await addPlan(app, 'next');
  await addPlan(app, 'dollars', { currency: 'USD' });
  const from = addMonths(monthOf(new Date()), 2);
  const path = `/tenants/mover/plans/${from}`;

  expect(await refused('PUT', path, { plan: 'dollars' })).toBe('422 plan');
  expect(await refused('PUT', path, { plan: 'missing' })).toBe('422 plan');
  expect(tenantPlans.parse(await app.api.put(path, { plan: 'next' }))).toMatchObject({
    items: [{ from: '2000-01' }, { from, plan: { id: 'next' } }],
    current: { id: 'default' },
  });
  expect(await refused('DELETE', '/plans/next')).toBe('409 id');

  await app.api.put(path, { plan: 'default' });
  await app.api.delete('/plans/next');
  expect(await refused('GET', '/plans/next')).toBe('404');
});

test("a tenant sees its own plans and those offered in its currency, and nothing of others' use", async () => {
  await addCustomer(app, 'swiss', { currency: 'CHF' });
  const rival = await addCustomer(app, 'rival', { currency: 'CHF' });
  await rival.invoice();
  const swiss = await asTenant(app, 'swiss');

  expect((await swiss.get('/plans')).items.map(({ id }) => id)).toEqual([
    'default-chf',
    'swiss-plan',
  ]);
  for (const path of ['/plans/rival-plan', '/plans/default', '/tenants/rival/plans']) {
    expect(await refusal(swiss.send('GET', path)), path).toBe('404');
  }

  expect(await app.api.patch('/plans/rival-plan', { offered: true })).toMatchObject({
    tenantCount: 1,
    lastInvoicedMonth: '2025-01',
  });
  expect(await swiss.get('/plans/rival-plan')).toMatchObject({
    tenantCount: null,
    lastInvoicedMonth: null,
  });
});
