import { billingProfile } from '@sublet/schemas/http/billing-settings';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { addCustomer, refusal } from '../pricing/fixture.ts';
import { startApp } from '../support/app.ts';
import { addTenants, asTenant } from '../support/people.ts';

const postal = {
  address: 'Test Street 1\nBerlin',
  country: 'DE',
  vatId: 'DE000000000',
  email: 'billing@example.test',
};
const company = {
  name: 'Test seller',
  ...postal,
  paymentTermsDays: 14,
  paymentInstructions: 'By bank transfer',
  autoFinaliseAfterDays: null,
};
const details = { legalName: 'Test buyer GmbH', ...postal };
const terms = { taxPercent: '19', taxNote: null, paymentTermsDays: 7 };

let app;
beforeAll(async () => {
  app = await startApp();
  await addTenants(app, 'acme', 'rival');
  await app.api.put('/company', company);
});
afterAll(() => app.stop());

test('line ends and the country are stored in one form', async () => {
  await app.api.put('/company', {
    ...company,
    address: 'Test Street 1\r\nBerlin\r\n',
    country: 'de',
  });
  expect(await app.api.get('/company')).toEqual(company);
});

test.each([
  ['/company', 'country', 'XX', company],
  ['/company', 'email', 'a@example.test\nBcc: b@example.test', company],
  ['/company', 'address', 'line\n'.repeat(9), company],
  ['/company', 'address', 'a\u0000b', company],
  ['/company', 'paymentTermsDays', -1, company],
  ['/tenants/acme/billing/details', 'taxPercent', '0', details],
  ['/tenants/acme/billing/terms', 'taxPercent', '100.01', terms],
  ['/tenants/acme/billing/budget', 'monthlyBudget', '1.001', {}],
  ['/tenants/acme/billing/budget', 'monthlyBudget', '0', {}],
])('%s refuses a bad %s', async (path, field, value, rest) => {
  expect(await refusal(app.api.send('PUT', path, { ...rest, [field]: value }))).toBe(
    `422 ${field}`,
  );
});

test('details, budget and terms leave each other alone', async () => {
  const acme = await asTenant(app, 'acme');
  expect(await acme.get('/tenants/acme/billing')).toMatchObject({
    taxPercent: '0',
    monthlyBudget: null,
  });

  await Promise.all([
    acme.put('/tenants/acme/billing/details', details),
    acme.put('/tenants/acme/billing/budget', { monthlyBudget: '50' }),
    app.api.put('/tenants/acme/billing/terms', { ...terms, taxPercent: '19.00' }),
  ]);
  expect(billingProfile.parse(await acme.get('/tenants/acme/billing'))).toEqual({
    tenant: 'acme',
    currency: 'EUR',
    ...details,
    ...terms,
    monthlyBudget: '50.00',
    budgetAction: 'warn',
    budgetActingSince: null,
    companyPaymentTermsDays: 14,
  });

  const cleared = await acme.put('/tenants/acme/billing/budget', { monthlyBudget: null });
  expect(cleared).toMatchObject({ ...details, monthlyBudget: null });
});

test('an invoice keeps the settings that it was issued with', async () => {
  const { invoice } = await addCustomer(app, 'buyer');
  await app.api.put('/tenants/buyer/billing/details', details);
  await app.api.put('/tenants/buyer/billing/terms', terms);
  const { path } = await invoice();
  await app.api.put('/tenants/buyer/billing/details', { ...details, legalName: 'Renamed' });

  expect((await app.api.get(path)).document).toMatchObject({
    seller: { name: 'Test seller', ...postal },
    buyer: { name: 'Test buyer GmbH', ...postal },
    paymentTermsDays: 7,
    total: '130.90',
  });
});

test("a tenant can neither read nor change another's settings", async () => {
  const acme = await asTenant(app, 'acme');
  const before = await app.api.get('/tenants/rival/billing');

  expect([
    await refusal(acme.send('GET', '/tenants/rival/billing')),
    await refusal(acme.send('PUT', '/tenants/rival/billing/details', details)),
    await refusal(acme.send('PUT', '/tenants/rival/billing/budget', { monthlyBudget: '0.001' })),
  ]).toEqual(['404', '404', '404']);
  expect(await app.api.get('/tenants/rival/billing')).toEqual(before);
});
