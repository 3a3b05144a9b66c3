import { inspectModule } from '@sublet/api/programs/rules/module';
import { declareNeeds } from '@sublet/infra/firmware/declare-needs';
import { expect, test } from 'vitest';
import { programSaying } from './modules.ts';

const plain = programSaying('hello');
const needing = (words, wasm = plain) => declareNeeds(wasm, `// sublet:needs ${words}`);
const sensors = (count) => Array.from({ length: count }, (_, index) => `sensor:s${index}`);

test("a source's comment lines become its needs, which are not billed as code", () => {
  const source = [
    '\uFEFF// sublet:needs service:mac\tsensor:temperature',
    '  //sublet:needs peer:other service:mac ',
    'log("// sublet:needs call:in-a-string");',
    '// Write sublet:needs call:in-a-remark to ask.',
  ].join('\r\n');

  expect(inspectModule(declareNeeds(plain, source))).toMatchObject({
    needs: ['peer:other', 'sensor:temperature', 'service:mac'],
    codeBytes: plain.length,
  });
  expect(declareNeeds(plain, 'void run(void) {}')).toEqual(plain);
});

test('several sections add up, and may end as C strings do', () => {
  const twice = needing('call:pin\0', needing(sensors(15).join(' ')));
  expect(inspectModule(twice).needs).toEqual(['call:pin', ...sensors(15).sort()]);
});

test.each([
  ['sensor:Temperature', '"sensor:Temperature" must be sensor:NAME'],
  ['sensor:a, sensor:b', '"sensor:a," must be'],
  ['service:root', '"service:root" must be'],
  ['peer:\x1b[2J', '"peer:?[2J" must be'],
  [sensors(17).join(' '), '17 needs, and the limit is 16'],
  ['service:mac '.repeat(400), 'the limit is 4096'],
])('bad needs are refused: %#', (words, message) => {
  expect(() => inspectModule(needing(words))).toThrow(message);
});
