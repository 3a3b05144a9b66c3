// The C part of `npm run lint`. With --fix, as in `npm run format`, it formats and checks nothing.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdir } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { findCmocka, findHostToolchain, findTool } from '@sublet/infra/firmware/toolchain';
import { repositoryRoot } from '@sublet/infra/system/host';
import { inParallel } from '@sublet/infra/system/in-parallel';

const ROOTS = ['firmware', 'infra', 'tests'];
const NOT_OURS = /\/(node_modules|build|managed_components)\//;
/** Its headers come only with ESP-IDF. */
const NEEDS_ESP_IDF = /^firmware\/ports\/esp-idf\//;
const IS_TENANT_CODE = /^firmware\/(examples\/|sdk\/|bench\/\w+_program\.c$)/;

const INCLUDE_DIRS = [
  'core/include',
  'core/src',
  'core/services',
  'core/wasm',
  'core/tests',
  'ports/linux',
];
const TENANT_FLAGS = ['--target=wasm32', '-mbulk-memory', '-ffreestanding', '-Ifirmware/sdk/c'];

const progress = { report: console.log };

async function listFiles(): Promise<string[]> {
  const files: string[] = [];
  for (const root of ROOTS) {
    const names = await readdir(join(repositoryRoot, root), { recursive: true });
    files.push(...names.map((name) => join(root, name)));
  }
  return files.filter((file) => /\.[ch]$/.test(file) && !NOT_OURS.test(file)).sort();
}

/** Prints what the tool said only if it fails, and then in one piece. */
async function check(tool: string, args: string[]): Promise<void> {
  const child = spawn(tool, args, { cwd: repositoryRoot, stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => (output += text));
  }
  await once(child, 'close');
  if (child.exitCode === 0) return;
  console.error(output);
  process.exitCode = 1;
}

async function tidy(files: string[]): Promise<void> {
  const clangTidy = await findTool('clang-tidy', progress);
  const hostFlags = [
    '-D_GNU_SOURCE',
    ...INCLUDE_DIRS.map((dir) => `-Ifirmware/${dir}`),
    ...(await findHostToolchain(progress)).cflags,
    ...(await findCmocka(progress)).cflags,
  ];
  await inParallel(files, availableParallelism(), (file) => {
    const flags = IS_TENANT_CODE.test(file) ? TENANT_FLAGS : hostFlags;
    return check(clangTidy, ['--quiet', file, '--', '-std=c11', '-Wall', '-Wextra', ...flags]);
  });
}

const files = await listFiles();
const clangFormat = await findTool('clang-format', progress);
if (process.argv.includes('--fix')) {
  await check(clangFormat, ['-i', ...files]);
} else {
  await check(clangFormat, ['--dry-run', '--Werror', ...files]);
  await tidy(files.filter((file) => file.endsWith('.c') && !NEEDS_ESP_IDF.test(file)));
}
