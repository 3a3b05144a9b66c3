import { createHash } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { cached } from '../programs/cache.ts';
import type { Progress } from '../programs/unpack.ts';
import { repositoryRoot } from '../system/host.ts';
import { compileSource, listCompilerInputs } from './compile-source.ts';

const EXAMPLES_DIR = join(repositoryRoot, 'firmware/examples');

type Example =
  | 'hello'
  | 'counter'
  | 'average'
  | 'checksum'
  | 'control'
  | 'crash'
  | 'notary'
  | 'supervisor'
  | 'worker'
  | 'witness'
  | 'neighbour'
  | 'thermometer'
  | 'blink';
/** Without an ending, it is the one in AssemblyScript, which needs nothing downloaded. */
export type ExampleName = Example | `${Example}.c` | `${Example}.ts`;

export function exampleFile(name: ExampleName): string {
  if (name.endsWith('.c')) return join(EXAMPLES_DIR, 'c', name);
  return join(EXAMPLES_DIR, 'assemblyscript', `${basename(name, '.ts')}.ts`);
}

/** Of all that decides what an example compiles to. */
async function hashInputs(sourceFile: string): Promise<string> {
  const hash = createHash('sha256');
  for (const file of [sourceFile, ...(await listCompilerInputs())]) {
    hash.update(await readFile(file));
  }
  return hash.digest('hex').slice(0, 16);
}

/** Compiled once, and then kept in the cache. */
export async function exampleProgram(name: ExampleName, progress: Progress = {}) {
  const file = exampleFile(name);
  const dir = await cached(`example-${name}-${await hashInputs(file)}`, async ({ draft }) => {
    await writeFile(join(draft, 'program.wasm'), await compileSource(file, progress));
  });
  return new Uint8Array(await readFile(join(dir, 'program.wasm')));
}
