import { expect, test } from 'vitest';
import { draftOf, noPrice, priceOf, type Terms, termsOf } from './draft.ts';

const bands = [
  { upTo: '10', unitPrice: '0.50', flatFee: '2' },
  { upTo: null, unitPrice: '0.25' },
];

test('terms come back from the editor as they went in', () => {
  const terms: Terms = {
    ticks: { spot: { model: 'unit', unitPrice: '0.010', per: '1000000', freeUnits: '5' } },
    stack: { model: 'graduated', bands, per: '10' },
    memory: { model: 'volume', bands },
    code: { model: 'package', size: '10', packagePrice: '100', freeUnits: '10' },
    secrets: { model: 'unit', unitPrice: '99999999999999999999.000000000001' },
    placement: { model: 'unit', unitPrice: '0' },
    minimum: '5.00',
  };
  expect(termsOf(draftOf(terms))).toEqual(terms);
});

test('a tier without a price is left out', () => {
  const draft = { prices: { 'ticks.spot': noPrice }, minimum: '', maximum: ' ' };
  expect(termsOf(draft)).toEqual({ ticks: {} });
});

test('the last band has no end, whatever it had before the one after it was removed', () => {
  const last = { upTo: '10', unitPrice: ' 1 ', flatFee: '' };
  expect(priceOf({ ...noPrice, model: 'volume', bands: [last] })).toEqual({
    model: 'volume',
    bands: [{ upTo: null, unitPrice: '1' }],
  });
});
