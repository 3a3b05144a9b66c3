import { HOST_CALLS, HOST_MODULE } from '@sublet/schemas/host-calls';
import { ModuleError, quoted } from './refusals.ts';
import type { Import, Signature } from './sections.ts';

const ASSEMBLYSCRIPT_ADVICE = new Map([
  ['abort', 'Compile with --use abort= so that a failed assertion traps instead.'],
  ['trace', 'Write to the log with the host call "log" instead of trace().'],
  ['seed', 'Use the host call "random" instead of Math.random().'],
]);

function adviceOn({ module, name, kind }: Import): string {
  if (kind === 'memory') return 'A program has its own memory: link without --import-memory.';
  if (kind !== 'function') {
    return 'Only functions can be imported: link an executable, without -c, -shared or -fPIC.';
  }
  if (module.startsWith('wasi')) {
    return 'Devices have no WASI. Compile for wasm32-unknown-unknown, with -nostdlib in C.';
  }
  const assemblyScriptAdvice = module === 'env' && ASSEMBLYSCRIPT_ADVICE.get(name);
  if (assemblyScriptAdvice) return `AssemblyScript adds it. ${assemblyScriptAdvice}`;
  if (HOST_CALLS.has(name)) return `Import it from the module "${HOST_MODULE}".`;
  return `A program may import only ${[...HOST_CALLS.keys()].join(', ')}, from "${HOST_MODULE}".`;
}

export function requireHostCall(entry: Import): void {
  const { module, name, kind } = entry;
  if (kind === 'function' && module === HOST_MODULE && HOST_CALLS.has(name)) return;
  throw new ModuleError(
    `The module imports the ${kind} ${quoted(`${module}.${name}`)}. ${adviceOn(entry)}`,
  );
}

export function describeSignature({ parameters, results }: Signature): string {
  return `(${parameters.join(', ')}) -> (${results.join(', ')})`;
}

export function requireHostSignature(name: string, signature: Signature): void {
  const { parameters = 0, result } = HOST_CALLS.get(name) ?? {};
  const expected = describeSignature({
    parameters: Array.from({ length: parameters }, () => 'i32'),
    results: result ? [result] : [],
  });
  const found = describeSignature(signature);
  if (found === expected) return;
  throw new ModuleError(`The module imports "${name}" as ${found}. Declare it as ${expected}.`);
}
