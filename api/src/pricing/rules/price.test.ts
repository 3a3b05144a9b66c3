import { minorDigits } from '@sublet/schemas/money';
import { price as priceSchema } from '@sublet/schemas/http/prices';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { allocate, exact, sum, sumOfUnits, writeQuantity, writeRounded } from './exact.ts';
import { applyPrice } from './price.ts';

function amountOf(price, quantity, currency = 'EUR') {
  const { usage, fees } = applyPrice(priceSchema.parse(price), exact(quantity));
  return writeRounded(usage.add(fees), minorDigits(currency));
}

/** Amounts that other billing systems publish for the same prices. */
const published = [
  {
    source: "Lago's tests of graduated charges",
    currency: 'EUR',
    price: {
      model: 'graduated',
      bands: [
        { upTo: '10', unitPrice: '10', flatFee: '2' },
        { upTo: '20', unitPrice: '5', flatFee: '3' },
        { upTo: null, unitPrice: '5', flatFee: '3' },
      ],
    },
    amounts: {
      '0': '2.00',
      '1': '12.00',
      '10': '102.00',
      '11': '110.00',
      '12': '115.00',
      '21': '163.00',
    },
  },
  {
    source: "Stripe's guide to tiered pricing",
    currency: 'USD',
    price: {
      model: 'volume',
      bands: [
        { upTo: '5', unitPrice: '7' },
        { upTo: '10', unitPrice: '6.50' },
        { upTo: null, unitPrice: '6' },
      ],
    },
    amounts: { '1': '7.00', '5': '35.00', '6': '39.00', '20': '120.00', '25': '150.00' },
  },
  {
    source: "Lago's tests of package charges",
    currency: 'EUR',
    price: { model: 'package', size: '10', packagePrice: '100' },
    amounts: { '121': '1300.00' },
  },
  {
    source: "Lago's tests of packages with free units",
    currency: 'EUR',
    price: { model: 'package', size: '10', packagePrice: '100', freeUnits: '10' },
    amounts: { '121': '1200.00' },
  },
  {
    source: "Kill Bill's tests of usage in arrears",
    currency: 'USD',
    price: {
      model: 'graduated',
      bands: [
        { upTo: '10', unitPrice: '1.5' },
        { upTo: '110', unitPrice: '1' },
        { upTo: null, unitPrice: '0.5' },
      ],
    },
    amounts: { '111': '115.50' },
  },
  {
    source: "OpenMeter's example of late usage",
    currency: 'USD',
    price: {
      model: 'volume',
      bands: [
        { upTo: '15', unitPrice: '10' },
        { upTo: null, unitPrice: '5' },
      ],
    },
    amounts: { '15': '150.00', '16': '80.00' },
  },
];

describe.each(published)('$source', ({ currency, price, amounts }) => {
  test.each(Object.entries(amounts))('%s units cost %s', (quantity, amount) => {
    expect(amountOf(price, quantity, currency)).toBe(amount);
  });
});

describe('prices', () => {
  const bands = [
    { upTo: '1000', unitPrice: '4', flatFee: '1' },
    { upTo: null, unitPrice: '2', flatFee: '10' },
  ];

  test.each([
    ['graduated', '0', '1.00'],
    ['graduated', '1100', '41.00'],
    ['graduated', '1600', '61.00'],
    ['volume', '0', '1.00'],
    ['volume', '1100', '41.00'],
    ['volume', '1600', '40.00'],
  ])(
    '%s: free units come off %s first, and `per` divides only unit prices',
    (model, quantity, amount) => {
      expect(amountOf({ model, bands, per: '100', freeUnits: '100' }, quantity)).toBe(amount);
    },
  );

  test('a package is charged once it is begun', () => {
    const price = { model: 'package', size: '0.5', packagePrice: '3', per: '1000' };
    expect(['0', '0.5', '0.500001'].map((used) => amountOf(price, used))).toEqual([
      '0.00',
      '3.00',
      '6.00',
    ]);
  });

  test.each([
    ['JPY', '2.5', '3'],
    ['JPY', '2.499999999999', '2'],
    ['EUR', '1.005', '1.01'],
    ['EUR', '0.004', '0.00'],
    ['KWD', '1.0005', '1.001'],
    ['IQD', '1', '1.000'],
  ])('%s %s is rounded half up to %s', (currency, unitPrice, amount) => {
    expect(amountOf({ model: 'unit', unitPrice }, '1', currency)).toBe(amount);
  });

  test('a quantity past 2^53 loses nothing', () => {
    expect(amountOf({ model: 'unit', unitPrice: '0.01' }, '90071992547409931')).toBe(
      '900719925474099.31',
    );
  });

  test('a third, three times over, is exactly one', () => {
    expect(amountOf({ model: 'unit', unitPrice: '0.015', per: '3' }, '1')).toBe('0.01');
  });
});

test('a credit rounds as its charge does, and quantities drop trailing zeros', () => {
  expect(writeRounded(exact('-0.005'), 2)).toBe('-0.01');
  expect(writeRounded(exact('-0.004'), 2)).toBe('0.00');
  expect(['0', '1200', '2/3'].map((text) => writeQuantity(exact(text)))).toEqual([
    '0',
    '1200',
    '0.666667',
  ]);
});

test('allocated shares sum exactly, and each is within one unit of its due', () => {
  const weights = fc.array(fc.bigInt(1n, 10n ** 15n), { minLength: 1, maxLength: 30 });
  const property = fc.property(fc.bigInt(-(10n ** 9n), 10n ** 9n), weights, (units, sizes) => {
    const exactSizes = sizes.map(exact);
    const shares = allocate(units, exactSizes);
    expect(sumOfUnits(shares)).toBe(units);
    shares.forEach((share, position) => {
      const due = exactSizes[position].mul(units).div(sum(exactSizes));
      expect(due.sub(share).abs().lt(1n)).toBe(true);
    });
  });
  fc.assert(property, { seed: 3, numRuns: 300 });
});
