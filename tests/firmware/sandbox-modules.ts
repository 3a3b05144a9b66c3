import { readFileSync } from 'node:fs';
import loadWabt from 'wabt';

export const FIRMWARE_DIR = new URL('../../firmware/', import.meta.url);

const wabt = await loadWabt();

export function assemble(text: string): Uint8Array {
  const module = wabt.parseWat('test.wat', text);
  module.resolveNames();
  return module.toBinary({ write_debug_names: true }).buffer;
}

function readWat(name: string): string {
  return readFileSync(new URL(`sandbox-tests/${name}.wat`, FIRMWARE_DIR), 'utf8');
}

const actionsText = readWat('actions');
const actionNames = /\(elem \(i32.const 0\)([^)]+)/.exec(actionsText)?.[1]?.match(/\w+/g);

export function actionNumber(name: string): number {
  const number = actionNames?.indexOf(name) ?? -1;
  if (number < 0) throw new Error(`actions.wat has no action ${name}.`);
  return number;
}

export const HUGE_FRAME_VALUES = 300;

/** Every value is live across a call, so the frame holds them all. It recurses INPUT deep. */
function hugeFrame(): string {
  const each = (text: (index: number) => string) =>
    Array.from({ length: HUGE_FRAME_VALUES }, (_, index) => text(index + 1)).join('\n');
  return `(module
    (import "sublet" "time_ms" (func $input (result i64)))
    (import "sublet" "uptime_us" (func $count (result i64)))
    (import "sublet" "sleep_ms" (func $result (param i32)))
    (memory (export "memory") 1)
    (func $huge (param $depth i32) ${each(() => '(local i64)')}
      ${each((index) => `(local.set ${index} (call $count))`)}
      (if (local.get $depth) (then (call $huge (i32.sub (local.get $depth) (i32.const 1)))))
      ${each((index) => `(call $result (i32.wrap_i64 (local.get ${index})))`)})
    (func (export "run") (call $huge (i32.wrap_i64 (call $input)))))`;
}

/** wabt's text parser cannot nest as deep as its translator, so this one is made of bytes. */
export function deeplyNested(levels: number): Uint8Array {
  const [block, noResult, f64Const, drop, end] = [0x02, 0x40, 0x44, 0x1a, 0x0b];
  const sized = (bytes: number[]) => [128 + (bytes.length % 128), bytes.length >> 7, ...bytes];
  const repeated = (bytes: number[]) => Array.from({ length: levels }, () => bytes).flat();
  const innermost = [f64Const, ...new Uint8Array(Float64Array.of(Math.PI).buffer), drop];
  const body = [0, ...repeated([block, noResult]), ...innermost, ...repeated([end]), end];

  const codeSection = 10;
  const empty = assemble('(module (func (export "run")))');
  const beforeCode = empty.subarray(0, empty.indexOf(codeSection));
  return Uint8Array.from([...beforeCode, codeSection, ...sized([1, ...sized(body)])]);
}

export const HOSTILE_MARK = 'intruder';

/** Names that would break out of a comment, a string, a path or a command. */
function hostileNames(): Uint8Array {
  const names = ['*/ #error MARK /*', '\\"\\n#error MARK\\n', '../../MARK', '$(MARK)', 'MARK\\00'];
  const exports = names.map((name) => `(export "${name.replace('MARK', HOSTILE_MARK)}" (func 1))`);
  const module = assemble(`(module $${HOSTILE_MARK}*/
    (import "sublet" "sleep_ms" (func $${HOSTILE_MARK}/*import (param i32)))
    (memory $${HOSTILE_MARK}_memory (export "memory") 1)
    (global $${HOSTILE_MARK}_global (export "${HOSTILE_MARK}_global") i32 (i32.const 5))
    (func $${HOSTILE_MARK}*/ (local $${HOSTILE_MARK}_local i32) (call 0 (i32.const 1)))
    ${exports.join('\n')}
    (export "export1" (func 1))
    (export "\\ef\\bb\\bfrun" (func 1))
    (func (export "run") (call 0 (global.get 0))))`);
  const sectionName = Buffer.from(`*/ ${HOSTILE_MARK}`);
  const customSection = [0, sectionName.length + 1, sectionName.length, ...sectionName];
  return Uint8Array.from([...module, ...customSection]);
}

export const MODULES = {
  actions: { id: '00000000000000a1', wasm: assemble(actionsText) },
  start: { id: '00000000000000a2', wasm: assemble(readWat('start')) },
  hugeFrame: { id: '00000000000000a3', wasm: assemble(hugeFrame()) },
  hostileNames: { id: '00000000000000a4', wasm: hostileNames() },
};
