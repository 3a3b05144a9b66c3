import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { inspectModule, ModuleError } from '@sublet/api/programs/rules/module';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { assemble, programSaying } from './modules.ts';

const RUN = '(func (export "run"))';
const running = (body, fields = '(memory 1)') =>
  assemble(`${fields} (func (export "run") ${body})`);
const importing = (entry) => assemble(`(import ${entry}) ${RUN}`);
const bytes = (text) => Buffer.from(text, 'latin1');
const hello = programSaying('hello');

test('a module is measured without its custom sections, and hashed with them', () => {
  const commented = Buffer.concat([hello, bytes('\0\x0a\x04notefree!')]);

  expect(inspectModule(commented)).toEqual({
    sha256: createHash('sha256').update(commented).digest('hex'),
    codeBytes: hello.length,
    minMemoryBytes: 1005,
    imports: ['log'],
    needs: [],
  });
});

test('the features that compilers use by default are accepted', () => {
  const module = running(
    `(drop (i32.extend8_s (i32.trunc_sat_f64_s (f64.const 1))))
     (memory.fill (i32.const 0) (i32.const 0) (i32.const 1))
     (memory.copy (i32.const 0) (i32.const 1) (i32.const 1))
     (memory.init $late (i32.const 0) (i32.const 0) (i32.const 1)) (data.drop $late)
     (block (result i64 f32) (i64.const -0x8000000000000000) (f32.const 1)) drop drop
     (block (br_table 0 0 (i32.const 1)))
     (call_indirect (i32.const 0))`,
    `(memory 1) (data $late "x") (table 1 funcref) (elem (i32.const 0) 0)
     (global (export "count") (mut i32) (i32.const 0))`,
  );
  expect(inspectModule(module).minMemoryBytes).toBe(0);

  // As clang 19 writes call_indirect: its table index takes five bytes.
  const padded = bytes(
    '\0asm\x01\0\0\0\x01\x04\x01\x60\0\0\x03\x02\x01\0\x04\x04\x01\x70\0\x01\x07\x07\x01\x03run\0\0' +
      '\x0a\x0d\x01\x0b\0\x41\0\x11\0\x80\x80\x80\x80\0\x0b',
  );
  expect(inspectModule(padded).codeBytes).toBe(padded.length);
});

const global = (initial) => `(memory 1) (global (mut i32) (i32.const ${initial}))`;
const lowered = (by) => `(global.set 0 (i32.sub (global.get 0) (i32.const ${by})))`;

test.each([
  ['a stack pointer', running(lowered(16), global(4096)), 4096],
  [
    'one that is lowered by adding',
    running('(drop (i32.add (global.get 0) (i32.const -64)))', global(512)),
    512,
  ],
  ['a counter', running(lowered(1), global(50_000)), 0],
  ['a number that is no address', running(lowered(16), global(1_000_000)), 0],
  [
    '__heap_base',
    running('', '(memory 1) (global (export "__heap_base") i32 (i32.const 3000))'),
    3000,
  ],
])('the least memory of a module with %s', (_, module, least) => {
  expect(inspectModule(module).minMemoryBytes).toBe(least);
});

test.each([
  ['is empty', Buffer.alloc(0)],
  ['wat2wasm', bytes(`(module ${RUN})`)],
  ['wat2wasm', Buffer.from(`\ufeff;; comment\r\n(module ${RUN})`, 'utf16le')],
  ['native executable', bytes('\x7fELF\x02\x01\x01')],
  ['gzip', gzipSync(hello)],
  ['Base64', bytes(hello.toString('base64'))],
  ['component', bytes('\0asm\x0d\0\x01\0')],
  ['source code', bytes('void run(void) {}')],
  ['cut short', hello.subarray(0, -3)],
  ['not valid WebAssembly', running('(i32.add)')],

  ['no WASI', importing('"wasi_snapshot_preview1" "fd_write" (func)')],
  ['--use abort=', importing('"env" "abort" (func (param i32 i32 i32 i32))')],
  ['from the module "sublet"', importing('"env" "yield" (func)')],
  ['may import only yield, ', importing('"sublet" "constructor" (func)')],
  ['"sublet.??"', importing('"sublet" "\\0a\\1b" (func)')],
  [
    'as (i64) -> (). Declare it as (i32) -> ()',
    importing('"sublet" "sleep_ms" (func (param i64))'),
  ],
  ['Declare it as () -> (i64)', importing('"sublet" "time_ms" (func (result i32))')],
  ['--import-memory', importing('"sublet" "log" (memory 1)')],
  ['imports the table', importing('"env" "table" (table 1 funcref)')],
  ['imports the global', importing('"env" "base" (global i32)')],
  ['no function "run"', assemble('(memory (export "run") 1)')],
  ['no parameters', assemble('(func (export "run") (param i32))')],
  ['return nothing', assemble('(func (export "run") (result i32) (i32.const 0))')],

  ['uses SIMD', running('(drop (i32x4.splat (i32.const 0)))')],
  ['uses SIMD', running('(local v128)')],
  ['uses threads', running('', '(memory 1 1 shared)')],
  ['uses threads', running('(drop (i32.atomic.load (i32.const 0)))')],
  ['uses exceptions', running('(try (do) (catch_all))')],
  ['uses exceptions', running('', '(tag)')],
  ['uses tail calls', running('(return_call 0)')],
  ['uses memory64', running('', '(memory i64 1)')],
  ['uses multi-memory', running('', '(memory 1) (memory 1)')],
  ['uses reference types', running('(local externref)')],
  ['uses reference types', running('', '(table 1 funcref) (table 1 funcref)')],
  ['uses table instructions', running('(drop (table.size 0))', '(table 1 funcref)')],
  ['extended constant', running('', '(global i32 (i32.add (i32.const 1) (i32.const 1)))')],

  ['2001 functions', running('', '(func)'.repeat(2000))],
  ['257 globals', running('', '(global i32 (i32.const 0))'.repeat(257))],
  ['1025 table entries', running('', '(table 1025 funcref)')],
  ['10001 locals in a function', running(`(local ${'i32 '.repeat(10_001)})`)],
  ['60000 locals in all', running('', `(func (local ${'i32 '.repeat(10_000)}))`.repeat(6))],
  ['bytes in a function', running('nop '.repeat(66_000))],
  ['bytes of code and data', programSaying('x'.repeat(256 * 1024))],
  ['--strip-all', Buffer.concat([hello, Buffer.alloc(2 * 1024 * 1024)])],
  ['1001 sections', Buffer.concat([hello, bytes('\0\x01\0'.repeat(1000))])],
  ['4294967295 types', bytes('\0asm\x01\0\0\0\x01\x05\xff\xff\xff\xff\x0f')],
  ['161 levels of nested blocks', running('block '.repeat(161) + 'end '.repeat(161))],
])('a refusal says: %s', (words, module) => {
  expect(() => inspectModule(module)).toThrow(ModuleError);
  expect(() => inspectModule(module)).toThrow(words);
});

test('a damaged module is either valid still, or refused with a ModuleError', () => {
  const damage = fc.tuple(fc.nat(hello.length - 1), fc.nat(255));
  const verdictOn = (module) => {
    try {
      inspectModule(module);
      return WebAssembly.validate(module);
    } catch (error) {
      return error instanceof ModuleError;
    }
  };

  const property = fc.property(fc.array(damage, { minLength: 1, maxLength: 3 }), (changes) => {
    const module = Buffer.from(hello);
    for (const [position, byte] of changes) module[position] = byte;
    return verdictOn(module);
  });
  fc.assert(property, { seed: 5, numRuns: 1000 });
});
