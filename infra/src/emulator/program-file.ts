import { readFile, stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { inspectModule, ModuleError, type ModuleFacts } from '@sublet/api/programs/rules/module';
import { MAX_MODULE_BYTES } from '@sublet/schemas/http/programs';
import { type CompileOptions, compileSource, isSource } from '../firmware/compile-source.ts';
import { errorCode, errorMessage, StackError } from '../system/errors.ts';

export interface LoadedProgram extends ModuleFacts {
  wasm: Uint8Array;
}

async function requireFile(file: string): Promise<void> {
  const found = await stat(file).catch((error: unknown) => {
    if (errorCode(error) === 'ENOENT') throw new StackError(`There is no file ${file}.`);
    throw new StackError(errorMessage(error));
  });
  if (!found.isFile()) throw new StackError(`${file} is not a file.`);
  if (found.size > MAX_MODULE_BYTES) {
    throw new StackError(`${file} has ${found.size} bytes, and the limit is ${MAX_MODULE_BYTES}.`);
  }
}

/** Reads a module or compiles a source, and checks it as an upload would. */
export async function loadProgram(file: string, options: CompileOptions): Promise<LoadedProgram> {
  await requireFile(file);
  const wasm = isSource(file) ? await compileSource(file, options) : await readFile(file);
  try {
    return { wasm, ...inspectModule(wasm) };
  } catch (error) {
    if (!(error instanceof ModuleError)) throw error;
    throw new StackError(`${basename(file)} cannot run on a device. ${error.message}`);
  }
}
