import { expect, test } from 'vitest';
import { hexOf, visibleText } from './payload-words.ts';

test('what would hide or reorder text is spelled out, and the rest is left alone', () => {
  expect(visibleText('a\0\u202eb\n<i>é')).toBe('a\\u{0}\\u{202e}b\n<i>é');
});

test('bytes are shown in pairs', () => {
  expect(hexOf('AP8Q')).toBe('00 ff 10');
});
