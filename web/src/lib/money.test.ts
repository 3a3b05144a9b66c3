import { expect, test } from 'vitest';
import { formatDecimal, formatMoney, formatUnitPrice, negated, sumAmounts } from './money.ts';

test('an amount keeps every digit, however large', () => {
  expect(formatMoney('12345678901234567890.01', 'EUR')).toBe('€12,345,678,901,234,567,890.01');
  expect(formatMoney('-0.50', 'USD')).toBe('−$0.50');
  expect(formatMoney('1200', 'JPY')).toBe('¥1,200');
  expect(formatMoney('1.250', 'KWD')).toMatch(/^KWD\s1\.250$/);
  expect(formatDecimal('1234.000001')).toBe('1,234.000001');
});

test('a unit price is not rounded, and says how many units it buys', () => {
  expect(formatUnitPrice('0.004', 'EUR', '1000000')).toBe('€0.004 per million');
  expect(formatUnitPrice('0.000000000001', 'EUR')).toBe('€0.000000000001');
  expect(formatUnitPrice('0', 'EUR')).toBe('€0.00');
  expect(formatUnitPrice('5', 'JPY')).toBe('¥5');
  expect(formatUnitPrice('0.5', 'EUR', '3600')).toBe('€0.50 per 3,600');
});

test('amounts add up exactly', () => {
  expect(sumAmounts(['0.10', '0.20'])).toBe('0.30');
  expect(sumAmounts(['0.10', negated('0.35')])).toBe('-0.25');
  expect(sumAmounts(['9007199254740993', '1'])).toBe('9007199254740994');
  expect(negated('0.00')).toBe('0.00');
});
