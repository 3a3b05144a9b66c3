// Compilers and linters beyond the system's cc: the machine's own, or else copies in the cache.
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { osRelease, PrivateApt } from '../programs/apt.ts';
import { cached } from '../programs/cache.ts';
import { libraryDirs, type Progress } from '../programs/unpack.ts';
import { errorMessage, StackError } from '../system/errors.ts';
import { findOnPath } from '../system/host.ts';
import { run } from '../system/run.ts';

export type ToolName = 'clang' | 'clang-tidy' | 'clang-format' | 'riscv64-unknown-elf-gcc';

/** Packages that are fetched together, as they share most of their bulk. */
interface Bundle {
  name: string;
  packages: string[];
  /** Those that get a launcher. */
  programs: RegExp;
  relocate?: (draft: string, final: string) => Promise<void>;
}

export const LLVM: Bundle = {
  name: 'llvm',
  packages: ['clang', 'lld', 'clang-tidy', 'clang-format', 'libclang-rt-dev'],
  programs: /^(clang|clang-tidy|clang-format|wasm-ld)$/,
};

const RISCV: Bundle = {
  name: 'riscv-gcc',
  packages: ['gcc-riscv64-unknown-elf', 'picolibc-riscv64-unknown-elf'],
  programs: /^riscv64-unknown-elf-/,
  relocate: relocatePicolibc,
};

// The C library has to match the system's loader, and only helper scripts use Python.
const FROM_THE_SYSTEM = /^(libc6|libc6-dev|libc6-i386|lib32.*|(lib)?python.*|perl.*|dpkg|tar)$/;

type Check = (path: string) => Promise<boolean>;

/** Whether the compiler can name a file that it would need. */
function compilerFinds(...question: string[]): Check {
  return async (path) => {
    const answer = (await run(path, question)).trim();
    return answer.startsWith('/') && existsSync(answer);
  };
}

const CHECKS: Partial<Record<ToolName, Check>> = {
  clang: compilerFinds('--target=wasm32', '-print-prog-name=wasm-ld'),
  'riscv64-unknown-elf-gcc': compilerFinds('-print-file-name=picolibc.specs'),
};

async function hasFuzzerRuntime(clang: string): Promise<boolean> {
  const dir = (await run(clang, ['-print-runtime-dir'])).trim();
  return (await readdir(dir)).some((file) => file.startsWith('libclang_rt.fuzzer'));
}

/** `clang` can link WebAssembly. RISC-V gcc has picolibc, and its binutils beside it. */
export function findTool(name: ToolName, progress: Progress = {}): Promise<string> {
  return find(name, name === 'riscv64-unknown-elf-gcc' ? RISCV : LLVM, CHECKS[name], progress);
}

/** A clang with libFuzzer and the sanitizers' runtimes. */
export function findFuzzingClang(progress: Progress = {}): Promise<string> {
  return find('clang', LLVM, hasFuzzerRuntime, progress);
}

export async function systemHasLlvm(): Promise<boolean> {
  const found = await Promise.all([
    findInstalled('clang', CHECKS.clang),
    findInstalled('clang', hasFuzzerRuntime),
    findInstalled('clang-tidy'),
    findInstalled('clang-format'),
  ]);
  return found.every(Boolean);
}

async function findInstalled(name: ToolName, check?: Check): Promise<string | undefined> {
  const path = findOnPath(name);
  if (!path || !check) return path;
  return (await check(path).catch(() => false)) ? path : undefined;
}

async function find(name: ToolName, bundle: Bundle, check: Check | undefined, progress: Progress) {
  const installed = await findInstalled(name, check);
  if (installed) return installed;

  const advice = `Install it, and put it on PATH. Debian's packages: ${bundle.packages.join(', ')}.`;
  if (!findOnPath('apt-get')) throw new StackError(`Cannot find a complete ${name}. ${advice}`);
  try {
    return join(await unpackBundle(bundle, progress), 'launchers', name);
  } catch (error) {
    progress.signal?.throwIfAborted();
    throw new StackError(`Could not fetch ${name}. ${errorMessage(error)}\n${advice}`);
  }
}

function unpackBundle(bundle: Bundle, progress: Progress): Promise<string> {
  const entry = `${bundle.name}-1-${osRelease().codename}-${process.arch}`;
  return cached(entry, async ({ draft, scratch, final }) => {
    progress.report?.(`Downloading ${bundle.packages.join(', ')} (first time only)`);
    // These packages link to each other by relative paths, so installed ones are fetched too.
    const apt = await PrivateApt.forEmptySystem(scratch, progress.signal);
    await apt.unpack(bundle.packages, draft, FROM_THE_SYSTEM);
    await bundle.relocate?.(draft, final);

    await mkdir(join(draft, 'launchers'));
    const libraries = await libraryDirs(draft);
    for (const name of await readdir(join(draft, 'usr/bin'))) {
      if (!bundle.programs.test(name)) continue;
      await writeFile(join(draft, 'launchers', name), launcher(name, libraries), { mode: 0o755 });
    }
  });
}

function launcher(name: string, libraries: string[]): string {
  return `#!/bin/sh
root="\${0%/*}/.."
export LD_LIBRARY_PATH="${libraries.map((dir) => `$root/${dir}`).join(':')}"
export PATH="$root/usr/bin:$PATH"
exec "$root/usr/bin/${name}" "$@"
`;
}

/** The specs name /usr, and only an installation puts them where gcc looks. */
async function relocatePicolibc(draft: string, final: string): Promise<void> {
  const gccDir = join(draft, 'usr/lib/gcc/riscv64-unknown-elf');
  const specsFile = join(draft, 'usr/lib/picolibc/riscv64-unknown-elf/picolibc.specs');
  const specs = (await readFile(specsFile, 'utf8')).replaceAll('/usr/lib/', `${final}/usr/lib/`);
  for (const version of await readdir(gccDir)) {
    await writeFile(join(gccDir, version, 'picolibc.specs'), specs);
  }
}
