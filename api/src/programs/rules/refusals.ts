/** Why a module cannot be a program. The message is for whoever compiled it. */
export class ModuleError extends Error {
  override readonly name = 'ModuleError';
}

const FEATURE_ADVICE = {
  SIMD: 'Compile without -msimd128 or --enable simd.',
  threads: 'Compile without -matomics, -pthread and --shared-memory.',
  exceptions: 'Compile with -fno-exceptions, or with panic = "abort" in Rust.',
  'tail calls': 'Compile without -mtail-call.',
  memory64: 'Compile for wasm32.',
  'multi-memory': 'Keep all data in one memory.',
  'reference types': 'Use only numbers as values, and one table of functions.',
  'table instructions': 'Fill the table with an element segment, and leave it as it is.',
  'garbage collection': 'Keep objects in linear memory.',
  'extended constant expressions': 'Compile without -mextended-const.',
};

export type RefusedFeature = keyof typeof FEATURE_ADVICE;

export function refusedFeature(feature: RefusedFeature): ModuleError {
  const advice = FEATURE_ADVICE[feature];
  return new ModuleError(`The module uses ${feature}, which devices do not support. ${advice}`);
}

export function damaged(cause: string): ModuleError {
  return new ModuleError(`The module is not valid WebAssembly: ${cause}. Compile it again.`);
}

/** Each is far above what a program for a microcontroller needs, and bounds the time of a build. */
export const MODULE_LIMITS = {
  sections: 1000,
  'bytes of code and data': 256 * 1024,
  types: 500,
  imports: 64,
  exports: 1000,
  functions: 2000,
  globals: 256,
  'table entries': 1024,
  segments: 1000,
  'parameters in a function': 32,
  'results in a function': 8,
  'bytes in a function': 64 * 1024,
  'locals in a function': 10_000,
  'locals in all': 50_000,
  // wasm2c, as npm has it, overruns its own stack a little past 200.
  'levels of nested blocks': 160,
  'cases in a switch': 4096,
};

export function withinLimit(what: keyof typeof MODULE_LIMITS, count: number): number {
  const limit = MODULE_LIMITS[what];
  if (count <= limit) return count;
  const advice =
    what === 'levels of nested blocks'
      ? 'A switch nests a level for each case: split up one of over 150 cases.'
      : 'Compile with -Os, or split it up.';
  throw new ModuleError(`The module has ${count} ${what}, and the limit is ${limit}. ${advice}`);
}

const MAX_QUOTED_LENGTH = 60;

/** A name from a module, made short and printable. */
export function quoted(name: string): string {
  const shown = name.slice(0, MAX_QUOTED_LENGTH).replaceAll(/[^\x20-\x7e]/g, '?');
  return `"${shown}${name.length > MAX_QUOTED_LENGTH ? '...' : ''}"`;
}
