import { copyFile, mkdir } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join, resolve } from 'node:path';
import { inspectModule } from '@sublet/api/programs/rules/module';
import { errorMessage, StackError } from '../system/errors.ts';
import { inParallel } from '../system/in-parallel.ts';
import type { ImageProgram } from './image.ts';
import { openCompiler } from './translate/compiler.ts';
import { confine } from './translate/confine.ts';
import { programTable, type TableEntry } from './translate/program-table.ts';
import { wasm2c } from './translate/wasm2c.ts';

export interface CompileOptions {
  programs: readonly ImageProgram[];
  /** A gcc for the target. */
  cc: string;
  cflags: readonly string[];
  outDir: string;
}

export interface CompiledPrograms {
  /** They define `sublet_image_programs`, and need the core and the maths library. */
  objects: string[];
  programs: { id: string; sha256: string; flashBytes: number; largestFrameBytes: number }[];
}

type Compile = Awaited<ReturnType<typeof openCompiler>>;

function checkIds(programs: readonly ImageProgram[]): void {
  const seen = new Set<string>();
  for (const { id } of programs) {
    if (!/^[0-9a-f]{16}$/.test(id)) {
      throw new StackError(`A program's id is sixteen hex digits, not ${JSON.stringify(id)}.`);
    }
    if (seen.has(id)) throw new StackError(`Program ${id} is listed twice.`);
    seen.add(id);
  }
}

async function compileProgram({ id, wasm }: ImageProgram, compile: Compile) {
  try {
    const { sha256 } = inspectModule(wasm);
    const name = `program${sha256}`;
    const { declarations, source } = confine(await wasm2c(wasm, name));
    return { id, sha256, name, declarations, ...(await compile(source)) };
  } catch (cause) {
    throw new StackError(`Program ${id} cannot be compiled: ${errorMessage(cause)}`, { cause });
  }
}

/** Validates tenants' modules, and turns them into sandboxed native code for one image. */
export async function compilePrograms(options: CompileOptions): Promise<CompiledPrograms> {
  const { programs, cc, cflags, outDir } = options;
  checkIds(programs);
  const compile = await openCompiler(cc, cflags);
  const compiled: (TableEntry & { file: string; flashBytes: number })[] = [];
  await inParallel([...programs.entries()], availableParallelism(), async ([index, program]) => {
    compiled[index] = await compileProgram(program, compile);
  });
  const table = await compile(programTable(compiled));

  const files = new Map(compiled.map(({ name, file }) => [`${name}.o`, file]));
  files.set('program-table.o', table.file);
  await mkdir(outDir, { recursive: true });
  for (const [name, file] of files) await copyFile(file, join(outDir, name));

  return {
    objects: [...files.keys()].map((name) => resolve(outDir, name)),
    programs: compiled.map(({ id, sha256, flashBytes, largestFrameBytes }) => {
      return { id, sha256, flashBytes, largestFrameBytes };
    }),
  };
}
