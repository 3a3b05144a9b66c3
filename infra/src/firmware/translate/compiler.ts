import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { cached } from '../../programs/cache.ts';
import { StackError } from '../../system/errors.ts';
import { repositoryRoot } from '../../system/host.ts';
import { run } from '../../system/run.ts';
import { contentKey } from './content-key.ts';
import { measureObject } from './object-file.ts';
import { runBounded } from './run-bounded.ts';

const CORE_DIR = join(repositoryRoot, 'firmware/core');
const HEADER_DIRS = [join(CORE_DIR, 'wasm'), join(CORE_DIR, 'include')];

/** They follow the target's own flags, and so override them. */
const SANDBOX_FLAGS = [
  ...['-std=gnu11', '-w', '-ffunction-sections', '-fdata-sections'],
  // Tenants pay for time, whatever the rest of the image is optimised for.
  '-O2',
  // The frames that are measured must be the ones that run.
  ...['-fstack-usage', '-fno-lto'],
  // Runaway recursion has to trap, and not turn into a loop.
  '-fno-optimize-sibling-calls',
  // A function's stack check must run in the frame that its calls are made from.
  ...['-fno-shrink-wrap', '-fno-partial-inlining'],
  // WebAssembly rounds after each operation, and has no errno.
  ...['-ffp-contract=off', '-fno-math-errno'],
  // A canary would be read from a thread-local, and tenant code cannot address its frames.
  '-fno-stack-protector',
];

export interface CompiledObject {
  file: string;
  flashBytes: number;
  largestFrameBytes: number;
}

/** Reads gcc's report, which has a line for each function: its name, its bytes, and a verdict. */
function largestFrameBytes(stackUsage: string): number {
  let largest = 0;
  for (const line of stackUsage.split('\n').filter(Boolean)) {
    const bytes = /\t(\d+)\t(static|dynamic,bounded)$/.exec(line)?.[1];
    if (!bytes) throw new Error(`The compiler could not bound a frame: ${line}`);
    largest = Math.max(largest, Number(bytes));
  }
  return largest;
}

async function readHeaders(dir: string): Promise<string[]> {
  const names = (await readdir(dir, { recursive: true })).filter((name) => name.endsWith('.h'));
  return Promise.all(names.sort().map((name) => readFile(join(dir, name), 'utf8')));
}

/** Returns a function that compiles C for the sandbox, or finds the object in the cache. */
export async function openCompiler(cc: string, cflags: readonly string[]) {
  const version = await run(cc, ['--version']);
  if (!version.includes('Free Software Foundation')) {
    throw new StackError(`Programs need gcc, which measures their stack frames. ${cc} is not gcc.`);
  }
  const flags = [...HEADER_DIRS.map((dir) => `-I${dir}`), ...cflags, ...SANDBOX_FLAGS];
  const headers = await Promise.all(HEADER_DIRS.map(readHeaders));

  return async function compile(source: string): Promise<CompiledObject> {
    const key = contentKey(cc, version, flags, headers, source);
    const dir = await cached(`object-${key}`, async ({ draft, scratch }) => {
      const sourceFile = join(scratch, 'program.c');
      await writeFile(sourceFile, source);
      // The scratch folder's random name must not make two builds differ.
      const args = [`-ffile-prefix-map=${scratch}=.`, '-c', sourceFile];
      await runBounded(cc, [...flags, ...args, '-o', join(draft, 'program.o')]);
    });
    const file = join(dir, 'program.o');
    return {
      file,
      flashBytes: measureObject(await readFile(file)).flashBytes,
      largestFrameBytes: largestFrameBytes(await readFile(join(dir, 'program.su'), 'utf8')),
    };
  };
}
