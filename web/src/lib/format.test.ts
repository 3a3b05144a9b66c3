import { expect, test } from 'vitest';
import {
  formatBytes,
  formatDuration,
  formatShare,
  plural,
  sentenceCase,
  suggestId,
  sum,
} from './format.ts';

test.each([
  ['0', '0 s'],
  ['999', '999 ms'],
  ['1000', '1 s'],
  ['59999', '59.9 s'],
  ['60000', '1 min'],
  ['91234', '1 min 31 s'],
  ['3599999', '59 min 59 s'],
  ['11520000', '3 h 12 min'],
  ['3600060000', '1,000 h'],
])('%s ms reads as %s', (ms, text) => {
  expect(formatDuration(ms)).toBe(text);
});

test('totals past 2^53 stay exact', () => {
  expect(plural(sum(['9007199254740991', '2']), 'tick')).toBe('9,007,199,254,740,993 ticks');
  expect(plural('1', 'tick')).toBe('1 tick');
});

test('a share is zero only when it is nothing', () => {
  expect(formatShare('0', '0')).toBe('0.0%');
  expect(formatShare('1', '90071992547409930')).toBe('<0.1%');
  expect(formatShare('2', '3')).toBe('66.7%');
});

test('sizes use binary units', () => {
  expect([512, 1536, 2 ** 21].map(formatBytes)).toEqual(['512 B', '1.5 KiB', '2 MiB']);
  expect(formatBytes(20.5 * 2 ** 30)).toBe('20.5 GiB');
});

test('codes become words', () => {
  expect(['epoch_started', 'enrolDevice'].map(sentenceCase)).toEqual([
    'Epoch started',
    'Enrol device',
  ]);
});

test('a suggested id is valid, or empty', () => {
  expect(['Café Ré & Co.', 'キマイ', '<b>x</b>'].map(suggestId)).toEqual([
    'cafe-re-co',
    '',
    'b-x-b',
  ]);
});
