import { writeFile } from 'node:fs/promises';
import { basename, extname } from 'node:path';
import { defaultMemoryBytes } from '@sublet/api/programs/rules/module';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { loadProgram } from '../emulator/program-file.ts';
import { isSource } from '../firmware/compile-source.ts';
import { errorMessage, StackError } from '../system/errors.ts';
import { bytesBetween, parsePath } from './options.ts';

/** wasm-ld wants the stack aligned. */
const LOCALS_ALIGNMENT = 16;

export function localsOption(): Option {
  const description =
    "of the program's memory, for local variables (default: 1k in C, 256 in AssemblyScript)";
  return new Option('--locals <bytes>', description).argParser((text) => {
    const bytes = bytesBetween(64, 32 * 1024)(text);
    return Math.ceil(bytes / LOCALS_ALIGNMENT) * LOCALS_ALIGNMENT;
  });
}

function parseSource(text: string): string {
  if (isSource(text)) return parsePath(text);
  throw new InvalidArgumentError('It must end in .c, or in .ts for AssemblyScript.');
}

function parseOutput(text: string): string {
  // Which also keeps a slip from overwriting the source.
  if (extname(text) === '.wasm') return parsePath(text);
  throw new InvalidArgumentError('It must end in .wasm.');
}

export function registerCompile(program: Command): void {
  program
    .command('compile')
    .description("compile a tenant's program from C or AssemblyScript to a module")
    .argument('<source>', 'a .c or .ts file', parseSource)
    .option(
      '-o, --out <file>',
      "the module (default: the source's name with .wasm, here)",
      parseOutput,
    )
    .addOption(localsOption())
    .action(compile);
}

async function compile(source: string, options: { out?: string; locals?: number }): Promise<void> {
  const out = options.out ?? parsePath(`${basename(source, extname(source))}.wasm`);
  const program = await loadProgram(source, { localsBytes: options.locals, report: console.error });
  await writeFile(out, program.wasm).catch((error: unknown) => {
    throw new StackError(`Cannot write the module. ${errorMessage(error)}`);
  });
  console.log(
    `Wrote ${out}: ${program.codeBytes} bytes of code. It needs at least ` +
      `${program.minMemoryBytes} bytes of memory, and gets ${defaultMemoryBytes(program)} unless you ask for more.`,
  );
  if (program.needs.length > 0) console.log(`It asks to be granted ${program.needs.join(', ')}.`);
}
