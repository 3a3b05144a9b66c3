// Compiles tenants' programs with the SDK in firmware/sdk. docs/sdk.md gives the same commands.
import { readdir, readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { basename, dirname, extname, join, resolve } from 'node:path';
import type { Progress } from '../programs/unpack.ts';
import { StackError } from '../system/errors.ts';
import { repositoryRoot } from '../system/host.ts';
import { inScratchDir } from '../system/scratch.ts';
import { declareNeeds } from './declare-needs.ts';
import { runCompiler } from './run-compiler.ts';
import { findTool } from './tools.ts';

const SDK_DIR = join(repositoryRoot, 'firmware/sdk');
const ASC = createRequire(import.meta.url).resolve('assemblyscript/bin/asc.js');
const ASC_NODE_FLAGS = [
  // Without it, asc starts a second process that has it.
  '--enable-source-maps',
  // asc's optimiser is itself WebAssembly. Optimising that takes longer than a small program does.
  '--no-wasm-tier-up',
  '--no-wasm-dynamic-tiering',
];

const USUAL_C_LOCALS_BYTES = 1024;
/** As in the SDK's runtime.ts. */
const FIRST_HEAP_BYTES = 768;

export interface CompileOptions extends Progress {
  /** The part of the program's memory that holds local variables: its shadow stack. */
  localsBytes?: number;
}

function compileToBytes(
  sourceFile: string,
  compile: (outFile: string) => Promise<void>,
): Promise<Uint8Array> {
  return inScratchDir('compile', async (dir) => {
    const outFile = join(dir, 'program.wasm');
    await compile(outFile);
    return declareNeeds(await readFile(outFile), await readFile(sourceFile, 'utf8'));
  });
}

export async function compileC(sourceFile: string, options: CompileOptions = {}) {
  const clang = await findTool('clang', options);
  const flags = [
    ...['--target=wasm32', '-mbulk-memory', '-O2', '-ffreestanding', '-nostdlib'],
    ...['-Wall', '-Wextra', '-I', join(SDK_DIR, 'c')],
    // With the stack first, its overflow traps rather than overwrites the program's data.
    '-Wl,--no-entry,--stack-first,--export=__heap_base,--strip-debug',
    `-Wl,-z,stack-size=${options.localsBytes ?? USUAL_C_LOCALS_BYTES}`,
  ];
  return compileToBytes(sourceFile, (outFile) =>
    runCompiler(clang, [...flags, `./${basename(sourceFile)}`, '-o', outFile], {
      ...options,
      sourceFile,
    }),
  );
}

async function compileAssemblyScript(sourceFile: string, options: CompileOptions = {}) {
  const sdk = join(SDK_DIR, 'assemblyscript');
  const flags = ['--config', join(sdk, 'asconfig.json'), '--runtime', join(sdk, 'runtime')];
  if (options.localsBytes) flags.push('--stackSize', `${options.localsBytes + FIRST_HEAP_BYTES}`);
  const asc = [...ASC_NODE_FLAGS, ASC, `./${basename(sourceFile)}`];
  return compileToBytes(sourceFile, (outFile) =>
    runCompiler(process.execPath, [...asc, ...flags, '-o', outFile], { ...options, sourceFile }),
  );
}

export function isSource(file: string): boolean {
  return ['.c', '.ts'].includes(extname(file));
}

export function compileSource(file: string, options: CompileOptions = {}): Promise<Uint8Array> {
  if (!isSource(file)) {
    throw new StackError(`${basename(file)} must end in .c, or in .ts for AssemblyScript.`);
  }
  const compile = extname(file) === '.c' ? compileC : compileAssemblyScript;
  return compile(resolve(file), options);
}

/** The files besides a source that decide what it compiles to. */
export async function listCompilerInputs(): Promise<string[]> {
  const sdkEntries = await readdir(SDK_DIR, { recursive: true, withFileTypes: true });
  const sdkFiles = sdkEntries
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  return [import.meta.filename, join(dirname(ASC), '../package.json'), ...sdkFiles.sort()];
}
