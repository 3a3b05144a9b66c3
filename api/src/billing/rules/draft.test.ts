import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { exact, sum } from '../../pricing/rules/exact.ts';
import { linesOfMonth } from './account.ts';
import { costsByTask } from './costs.ts';
import { draftBill } from './draft.ts';
import { earningsOf } from './earnings.ts';
import { ticksToCome } from './pace.ts';
import { flatLine, unitsIn } from './rating.ts';
import { split } from './shares.ts';
import { statementOf } from './statement.ts';

const NOW = new Date('2028-01-10T00:00:00Z');
const FREE = { model: 'unit', unitPrice: '0' };
const unit = (unitPrice) => ({ model: 'unit', unitPrice });

function termsWith(standard, more = {}) {
  const reservations = { stack: FREE, memory: FREE, code: FREE, secrets: FREE, placement: FREE };
  return { ticks: { standard }, ...reservations, ...more };
}

/** One tenant's books, kept in memory as the database would keep them. */
function booksOn(terms, change = {}) {
  const plan = { id: 'plan', name: 'Plan', versions: [{ from: '2000-01', terms }] };
  const account = {
    id: 'tenant',
    currency: 'EUR',
    tax: { rate: '0', note: null },
    plans: [{ from: '2000-01', plan }],
    openedAt: new Date('2027-01-01'),
    archivedAt: null,
    absences: [],
    ...change,
  };
  const books = { account, issued: [], measures: [], notices: [] };
  let numbers = 0;

  return {
    books,
    plan,
    use(month, quantity, where = {}) {
      const subject = { month, task: 'task', fleet: 'fleet', charge: 'ticks:standard', ...where };
      books.measures.push({ ...subject, quantity: exact(String(quantity)), preemptedTicks: 0n });
    },
    draft: (month, now = NOW) => draftBill(books, month, now).statement,
    finalise(month) {
      const { statement, rating } = draftBill(books, month, NOW);
      books.issued.push({ number: `INV-${++numbers}`, month, lines: statement.lines, rating });
      return statement;
    },
    voidMonth(month) {
      books.issued = books.issued.filter((invoice) => invoice.month !== month);
    },
  };
}

const amounts = ({ lines }) => lines.map(({ id, amount }) => [id, amount]);

describe('a month', () => {
  test('tax on 50 lines of 241.67 at 20% is 2416.70', () => {
    const tariff = { month: '2027-01', digits: 2, taxRate: '20' };
    const lines = Array.from({ length: 50 }, (_, n) =>
      flatLine({ charge: `fee:${n}`, kind: 'fee', description: 'Fee' }, 24_167n, tariff),
    );
    expect(statementOf(lines, 2, [])).toMatchObject({ tax: '2416.70', total: '14500.20' });
  });

  test('quantities are summed over tasks before they are priced, and fees have a row', () => {
    const bands = [
      { upTo: '10', unitPrice: '1' },
      { upTo: null, unitPrice: '0.5', flatFee: '2' },
    ];
    const tenant = booksOn(termsWith({ model: 'graduated', bands }));
    tenant.use('2027-01', 8, { task: 'a' });
    tenant.use('2027-01', 8, { task: 'b' });
    expect(amounts(tenant.draft('2027-01'))).toEqual([
      ['ticks:standard', '13.00'],
      ['fee:ticks:standard', '2.00'],
    ]);
  });

  test.each([
    [3, ['minimum', '7.00'], '10.00'],
    [25, ['maximum', '-5.00'], '20.00'],
  ])('%s ticks under a minimum and a maximum', (ticks, row, subtotal) => {
    const tenant = booksOn(termsWith(unit('1'), { minimum: '10', maximum: '20' }));
    tenant.use('2027-01', ticks);
    expect(amounts(tenant.draft('2027-01'))).toContainEqual(row);
    expect(tenant.draft('2027-01').subtotal).toBe(subtotal);
  });

  test('a minimum is not due before a tenant came, or after it left', () => {
    const archivedAt = new Date('2027-02-10');
    const tenant = booksOn(termsWith(FREE, { minimum: '10' }), { archivedAt });
    const months = ['2026-12', '2027-01', '2027-02', '2027-03'];
    expect(months.map((month) => tenant.draft(month).total)).toEqual([
      '0.00',
      '10.00',
      '10.00',
      '0.00',
    ]);
  });

  test('nor for the months that it was archived, once it is restored', () => {
    const absences = [{ since: new Date('2027-01-20'), until: new Date('2027-03-05') }];
    const tenant = booksOn(termsWith(FREE, { minimum: '10' }), { absences });
    const months = ['2027-01', '2027-02', '2027-03'];
    expect(months.map((month) => tenant.draft(month).total)).toEqual(['10.00', '0.00', '10.00']);
  });

  test.each([
    ['JPY', '1359'],
    ['KWD', '1358.025'],
  ])('in %s has exactly its digits', (currency, total) => {
    const tenant = booksOn(termsWith(unit('0.0001')), { currency, tax: { rate: '10' } });
    tenant.use('2027-01', 12_345_678);
    expect(tenant.draft('2027-01').total).toBe(total);
  });
});

describe('late usage', () => {
  test("is priced and taxed as its own month was, outside the carrying month's minimum", () => {
    const tenant = booksOn(termsWith(unit('1')));
    tenant.use('2027-01', 10);
    tenant.finalise('2027-01');
    tenant.plan.versions.push({ from: '2027-02', terms: termsWith(unit('9'), { minimum: '50' }) });
    tenant.books.account.tax = { rate: '20', note: null };
    tenant.use('2027-01', 5);

    const february = tenant.finalise('2027-02');
    expect(amounts(february)).toEqual([
      ['minimum', '50.00'],
      ['late:2027-01:ticks:standard', '5.00'],
    ]);
    expect(february.lines[1].description).toContain('January 2027 (INV-1)');
    expect(february.taxes).toMatchObject([
      { rate: '20', tax: '10.00' },
      { rate: '0', tax: '0.00' },
    ]);
    expect(amounts(tenant.draft('2027-03'))).toEqual([['minimum', '50.00']]);
  });

  test('in a tier that the plan has dropped is billed at its last price', () => {
    const tenant = booksOn(termsWith(unit('2')));
    tenant.plan.versions.push({ from: '2027-02', terms: termsWith(FREE, { ticks: {} }) });
    tenant.use('2027-02', 1, { charge: 'stack' });
    tenant.finalise('2027-02');
    tenant.use('2027-02', 5);
    tenant.use('2027-03', 1);
    expect(amounts(tenant.draft('2027-03'))).toEqual([
      ['ticks:standard', '2.00'],
      ['late:2027-02:ticks:standard', '10.00'],
    ]);
  });

  test("keeps its own month's tax note", () => {
    const tenant = booksOn(termsWith(unit('1')), { tax: { rate: '0', note: 'Reverse charge.' } });
    tenant.use('2027-01', 1);
    tenant.finalise('2027-01');
    tenant.books.account.tax = { rate: '0', note: null };
    tenant.use('2027-01', 1);
    expect(tenant.draft('2027-02').taxes).toMatchObject([{ note: 'Reverse charge.' }]);
  });

  test('can be a credit under volume prices', () => {
    const bands = [
      { upTo: '15', unitPrice: '10' },
      { upTo: null, unitPrice: '5' },
    ];
    const tenant = booksOn(termsWith({ model: 'volume', bands }));
    tenant.use('2027-01', 15);
    tenant.finalise('2027-01');
    tenant.use('2027-01', 1);
    expect(tenant.draft('2027-02').lines).toMatchObject([
      { quantity: '1', unitPrice: null, amount: '-70.00' },
    ]);
  });

  test('is not billed twice when its month is voided and invoiced again', () => {
    const tenant = booksOn(termsWith(unit('1')));
    tenant.use('2027-01', 10);
    tenant.finalise('2027-01');
    tenant.use('2027-01', 5);
    tenant.finalise('2027-02');
    tenant.voidMonth('2027-01');
    expect(amounts(tenant.finalise('2027-01'))).toEqual([
      ['ticks:standard', '15.00'],
      ['already_billed:2027-01:ticks:standard', '-5.00'],
    ]);
  });

  test("shows on the running bill only when last month's draft will not carry it", () => {
    const tenant = booksOn(termsWith(unit('1')));
    tenant.use('2027-11', 1);
    tenant.finalise('2027-11');
    tenant.use('2027-11', 5);
    expect([tenant.draft('2027-12').total, tenant.draft('2028-01').total]).toEqual([
      '5.00',
      '0.00',
    ]);
    tenant.finalise('2027-12');
    tenant.use('2027-11', 2);
    expect(tenant.draft('2028-01').total).toBe('2.00');
  });
});

describe('properties', () => {
  const RUNS = { seed: 2027, numRuns: 300 };
  const decimal = (places) => fc.nat(50_000).map((n) => (n / 10 ** places).toFixed(places));
  const optional = (arbitrary) => fc.option(arbitrary, { nil: undefined });
  const band = fc.record({ unitPrice: decimal(5), flatFee: optional(decimal(2)) });
  const bands = fc
    .tuple(band, band, band)
    .map((all) => all.map((own, n) => ({ ...own, upTo: ['500', '2000', null][n] })));
  const shared = { freeUnits: optional(fc.nat(800).map(String)), per: fc.constantFrom('1', '7') };
  const price = fc.oneof(
    fc.record({ model: fc.constant('unit'), unitPrice: decimal(5), ...shared }),
    fc.record({ model: fc.constantFrom('graduated', 'volume'), bands, ...shared }),
    fc.record({
      model: fc.constant('package'),
      size: fc.constant('300'),
      packagePrice: decimal(3),
      ...shared,
    }),
  );
  const terms = fc
    .tuple(price, price, optional(decimal(2)), optional(fc.constant('600')))
    .map(([ticks, stack, minimum, maximum]) => termsWith(ticks, { stack, minimum, maximum }));
  const currency = fc.constantFrom('JPY', 'EUR', 'KWD');
  const digitsOf = { JPY: 0, EUR: 2, KWD: 3 };
  const MONTHS = ['2027-01', '2027-02', '2027-03', '2027-04'];

  test('however usage is split between on time and late, a month costs the same in the end', () => {
    const month = fc.constantFrom(...MONTHS);
    const step = fc.oneof(
      { weight: 3, arbitrary: fc.record({ month, ticks: fc.integer({ min: 1, max: 900 }) }) },
      { weight: 2, arbitrary: fc.record({ month, finalises: fc.constant(true) }) },
      { weight: 1, arbitrary: fc.record({ month, voids: fc.constant(true) }) },
    );
    let corrections = 0;

    const steps = fc.array(step, { maxLength: 40, size: 'max' });
    const property = fc.property(terms, currency, steps, (planTerms, code, history) => {
      const tenant = booksOn(planTerms, { currency: code });
      const isOpen = (name) => !tenant.books.issued.some((invoice) => invoice.month === name);
      for (const name of MONTHS) tenant.use(name, '10000/31', { charge: 'stack' });
      for (const { month: name, ticks, finalises, voids } of history) {
        if (ticks) tenant.use(name, ticks);
        if (finalises && isOpen(name)) tenant.finalise(name);
        if (voids) tenant.voidMonth(name);
      }
      for (const name of [...MONTHS, '2027-05'].filter(isOpen)) tenant.finalise(name);

      const lines = tenant.books.issued.flatMap((invoice) => invoice.lines);
      corrections += lines.filter((line) => line.correction).length;
      for (const name of MONTHS) {
        const measures = tenant.books.measures.filter((measure) => measure.month === name);
        const allOnTime = linesOfMonth(tenant.books.account, measures, name);
        const billed = lines.filter((line) => line.month === name);
        expect(unitsIn(billed, digitsOf[code])).toBe(unitsIn(allOnTime, digitsOf[code]));
      }
    });
    fc.assert(property, RUNS);
    expect(corrections).toBeGreaterThan(RUNS.numRuns);
  });

  test("a line's shares, the costs by task and each grouping of revenue all sum to the bill", () => {
    const use = fc.record({
      task: fc.constantFrom('a', 'b', 'c'),
      fleet: fc.constantFrom('x', 'y'),
      charge: fc.constantFrom('ticks:standard', 'stack'),
      size: fc.integer({ min: 1, max: 5000 }),
    });
    const property = fc.property(terms, currency, fc.array(use), (planTerms, code, uses) => {
      const digits = digitsOf[code];
      const tenant = booksOn(planTerms, { currency: code });
      for (const { size, ...where } of uses) {
        tenant.use('2027-01', where.charge === 'stack' ? `${size}/31` : size, where);
      }
      const { account, measures } = tenant.books;
      const { lines, subtotal } = tenant.draft('2027-01');
      const total = (items, field) => sum(items.map((item) => exact(item[field])));

      for (const line of lines.filter(({ kind }) => kind === 'usage')) {
        const weights = new Map(uses.map(({ size }, n) => [`device-${n}`, exact(String(size))]));
        const shares = split(line, weights, digits);
        expect(total(shares, 'amount')).toEqual(exact(line.amount));
        expect(total(shares, 'quantity')).toEqual(exact(line.quantity));
      }
      const { tasks, other } = costsByTask(lines, measures, digits);
      expect(total(tasks, 'amount').add(other)).toEqual(exact(subtotal));
      for (const groupBy of ['tenant', 'tier', 'fleet']) {
        const earnings = earningsOf(account, measures, '2027-01', groupBy);
        expect(total(earnings, 'units')).toEqual(exact(unitsIn(lines, digits)));
      }
    });
    fc.assert(property, RUNS);
  });
});

test('the pace of a week carries on to the end of the month', () => {
  const weekAgoMs = Date.parse('2028-01-03T00:00:00Z');
  expect(ticksToCome(700n, weekAgoMs, NOW)).toEqual(exact(2200n));
  expect(ticksToCome(1n, NOW.getTime() - 1, NOW)).toEqual(exact(22n * 24n));
});
