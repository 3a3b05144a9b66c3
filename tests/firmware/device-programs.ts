// The programs that virtual devices run in the tests.
import { assemble, MODULES } from './sandbox-modules.ts';

function program(body: string, declarations = ''): Uint8Array {
  return assemble(`(module
    (import "sublet" "uptime_us" (func $uptime_us (result i64)))
    (import "sublet" "sleep_ms" (func $sleep_ms (param i32)))
    (import "sublet" "log" (func $log (param i32 i32)))
    (import "sublet" "keep" (func $keep (param i32 i32) (result i32)))
    (memory (export "memory") 1)
    ${declarations}
    (func $run (export "run") (local $until_us i64) ${body}))`);
}

function work(durationMs: number): string {
  return `(local.set $until_us (i64.add (call $uptime_us) (i64.const ${durationMs * 1000})))
    (loop (br_if 0 (i64.lt_u (call $uptime_us) (local.get $until_us))))`;
}

/** Each turn takes at least this long. */
export function worker(turnMs: number): Uint8Array {
  return program(`(loop ${work(turnMs)} (call $sleep_ms (i32.const 50)) (br 0))`);
}

export const spinner = program(
  '(call $log (i32.const 0) (i32.const 8)) (loop (br 0))',
  '(data (i32.const 0) "spinning")',
);

/** Counts its turns in kept bytes, and logs a line of that length. */
export const keeper = program(
  `(drop (call $keep (i32.const 0) (i32.const 4)))
   (i32.store (i32.const 0) (i32.add (i32.load (i32.const 0)) (i32.const 1)))
   (call $log (i32.const 8) (i32.load (i32.const 0)))
   ${work(2)}`,
  `(data (i32.const 8) "${'x'.repeat(120)}")`,
);

/** Writes the last of its first 700 bytes, and traps at once. */
export const scribbler = program('(i32.store8 (i32.const 699) (i32.const 1)) (unreachable)');

export const FAULTY = {
  'stray-store': {
    trap: 'out_of_bounds',
    wasm: program('(i32.store (i32.const 60000) (i32.const 1))'),
  },
  division: {
    trap: 'division_by_zero',
    wasm: program('(call $sleep_ms (i32.div_u (i32.const 1) (i32.load (i32.const 0))))'),
  },
  recursion: { trap: 'stack_overflow', wasm: program('(call $run)') },
  // One frame of it is larger than this stack.
  'huge-frame': { trap: 'stack_overflow', wasm: MODULES.hugeFrame.wasm, stackBytes: 1024 },
  'bad-pointer': { trap: 'bad_pointer', wasm: program('(call $log (i32.const -4) (i32.const 8))') },
};
