import loadWabt from 'wabt';

const wabt = await loadWabt();

const EVERY_FEATURE = {
  exceptions: true,
  threads: true,
  tail_call: true,
  memory64: true,
  multi_memory: true,
  extended_const: true,
};

/** Assembles the fields of a module, without checking that it is valid. */
export function assemble(fields: string): Buffer {
  const parsed = wabt.parseWat('test.wat', `(module ${fields})`, EVERY_FEATURE);
  try {
    return Buffer.from(parsed.toBinary({}).buffer);
  } finally {
    parsed.destroy();
  }
}

/** A valid program with this text as its data, at address 1000. */
export function programSaying(text: string): Buffer {
  return assemble(`
    (import "sublet" "log" (func $log (param i32 i32)))
    (memory (export "memory") 1)
    (data (i32.const 1000) "${text}")
    (func (export "run") (call $log (i32.const 1000) (i32.const ${text.length})))`);
}
