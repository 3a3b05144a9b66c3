import { createHash } from 'node:crypto';
import { MAX_MODULE_BYTES } from '@sublet/schemas/http/programs';
import { requireCoreModule } from './file-kind.ts';
import { describeSignature, requireHostCall, requireHostSignature } from './imports.ts';
import { readNeeds } from './needs.ts';
import { damaged, ModuleError } from './refusals.ts';
import { type ModuleParts, readSections } from './sections.ts';

export { ModuleError };

export interface ModuleFacts {
  /** Of the whole file, in hex. */
  sha256: string;
  /** The module without its custom sections. */
  codeBytes: number;
  /** The least linear memory that holds its data and its shadow stack. */
  minMemoryBytes: number;
  /** The host calls that it uses, by name. */
  imports: string[];
  /** The grants that it asks for, sorted. */
  needs: string[];
}

export { DEFAULT_STACK_BYTES } from '@sublet/schemas/http/programs';

const KIB = 1024;
const MAX_ENGINE_MESSAGE_LENGTH = 200;

/** Node's own engine, which its type declarations leave out. */
declare const WebAssembly: {
  validate: (bytes: Uint8Array) => boolean;
  Module: new (bytes: Uint8Array) => unknown;
};

/** Nothing is instantiated, so none of the module's code runs. */
function requireValid(bytes: Uint8Array): void {
  if (WebAssembly.validate(bytes)) return;
  let cause = 'the engine refuses it';
  try {
    // Only the constructor says what is wrong.
    new WebAssembly.Module(bytes);
  } catch (error) {
    if (error instanceof Error) cause = error.message.replace('WebAssembly.Module(): ', '');
  }
  throw damaged(cause.slice(0, MAX_ENGINE_MESSAGE_LENGTH).replaceAll(/[^\x20-\x7e]/g, '?'));
}

function requireRun({ exports, signatures }: ModuleParts): void {
  const run = exports.find(({ name, kind }) => name === 'run' && kind === 'function');
  const signature = run && signatures[run.index];
  if (!signature) {
    throw new ModuleError(
      'The module exports no function "run". Define void run(void), and link with --export=run.',
    );
  }
  if (signature.parameters.length + signature.results.length > 0) {
    const found = describeSignature(signature);
    throw new ModuleError(`"run" is ${found}. It must take no parameters and return nothing.`);
  }
}

/** Stripped modules do not name their stack pointer, so it is known by how it is used. */
function leastMemoryBytes(parts: ModuleParts): number {
  const markers = parts.exports
    .filter(({ kind }) => kind === 'global')
    .filter(({ name }) => ['__heap_base', '__data_end', '__stack_pointer'].includes(name))
    .map(({ index }) => index);
  const addresses = parts.globals
    .filter(({ type, isMutable, initial }, index) => {
      const isStackPointer = isMutable && parts.loweredGlobals.has(index);
      const isAddress = type === 'i32' && initial <= parts.declaredMemoryBytes;
      return isAddress && (isStackPointer || markers.includes(index));
    })
    .map(({ initial }) => initial);
  return Math.max(0, ...parts.dataEnds, ...addresses);
}

/** The memory that a program gets unless it asks: its least, rounded up to whole KiB. */
export function defaultMemoryBytes({ minMemoryBytes }: Pick<ModuleFacts, 'minMemoryBytes'>) {
  return Math.max(1, Math.ceil(minMemoryBytes / KIB)) * KIB;
}

/** Checks that devices can run a module, and measures it. Throws a `ModuleError` if not. */
export function inspectModule(bytes: Uint8Array): ModuleFacts {
  requireCoreModule(bytes);
  if (bytes.length > MAX_MODULE_BYTES) {
    throw new ModuleError(
      `The file has ${bytes.length} bytes, and the limit is ${MAX_MODULE_BYTES}. Link with --strip-all.`,
    );
  }
  // The limits come first, so that the engine never sees a module that would hold it up.
  const parts = readSections(bytes, requireHostCall);
  requireValid(bytes);
  for (const [index, { name }] of parts.imports.entries()) {
    const signature = parts.signatures[index];
    if (signature) requireHostSignature(name, signature);
  }
  requireRun(parts);

  return {
    sha256: createHash('sha256').update(bytes).digest('hex'),
    codeBytes: parts.codeBytes,
    minMemoryBytes: leastMemoryBytes(parts),
    imports: [...new Set(parts.imports.map(({ name }) => name))].sort(),
    needs: readNeeds(parts.needsSections),
  };
}
