// The C compiler and libraries for this machine. Nothing here changes the system: what it lacks
// is unpacked into the cache.
import { writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { osRelease, PrivateApt } from '../programs/apt.ts';
import { cached } from '../programs/cache.ts';
import { libraryDirs, type Progress } from '../programs/unpack.ts';
import { errorMessage, StackError } from '../system/errors.ts';
import { findOnPath } from '../system/host.ts';
import { run } from '../system/run.ts';
import { inScratchDir } from '../system/scratch.ts';

export { findFuzzingClang, findTool } from './tools.ts';

/** `ldflags` go after the objects. */
export interface Flags {
  cflags: string[];
  ldflags: string[];
}

export interface HostToolchain extends Flags {
  cc: string;
}

export const WARNING_FLAGS = ['-std=c11', '-Wall', '-Wextra', '-Werror'];

/** For compiling and for linking. */
export const SANITIZER_FLAGS = [
  '-fsanitize=address,undefined',
  '-fno-sanitize-recover=all',
  '-fno-omit-frame-pointer',
  '-g',
];

interface Library {
  /** As the linker knows it. */
  name: string;
  header: string;
  /** ESP-IDF has the header on the include path, where Linux systems put it in a folder. */
  isIncludedBare?: boolean;
  /** The runtime is named too, as the development package's link would dangle without it. */
  packages: [development: string, runtime: string];
}

const CJSON: Library = {
  name: 'cjson',
  header: 'cjson/cJSON.h',
  isIncludedBare: true,
  packages: ['libcjson-dev', 'libcjson1'],
};
const MOSQUITTO: Library = {
  name: 'mosquitto',
  header: 'mosquitto.h',
  packages: ['libmosquitto-dev', 'libmosquitto1'],
};
const CRYPTO: Library = {
  name: 'crypto',
  // New in OpenSSL 3.
  header: 'openssl/core_names.h',
  // Later releases of Debian and Ubuntu added the suffix.
  packages: ['libssl-dev', '^libssl3(t64)?$'],
};
const CMOCKA: Library = {
  name: 'cmocka',
  header: 'cmocka.h',
  packages: ['libcmocka-dev', 'libcmocka0'],
};

/** The flags only find and link cJSON (as "cJSON.h"), libmosquitto and libcrypto. */
export async function findHostToolchain(progress: Progress = {}): Promise<HostToolchain> {
  const cc = await findCompiler();
  const libraries = [];
  for (const library of [CJSON, MOSQUITTO, CRYPTO]) {
    libraries.push(await findLibrary(cc, library, progress));
  }
  return {
    cc,
    cflags: libraries.flatMap(({ cflags }) => cflags),
    ldflags: [...libraries.flatMap(({ ldflags }) => ldflags), '-pthread', '-lrt', '-lm'],
  };
}

export async function findCmocka(progress: Progress = {}): Promise<Flags> {
  return findLibrary(await findCompiler(), CMOCKA, progress);
}

export async function findCompiler(): Promise<string> {
  if (process.platform !== 'linux') throw new StackError('Virtual devices need Linux.');
  const cc = findOnPath('cc') ?? findOnPath('gcc');
  if (cc && (await locateHeader(cc, 'stdlib.h', { cflags: [], ldflags: [] }))) return cc;
  throw new StackError('There is no working C compiler. Install gcc and libc6-dev.');
}

async function findLibrary(cc: string, library: Library, progress: Progress): Promise<Flags> {
  const link = `-l${library.name}`;
  let flags: Flags = { cflags: [], ldflags: [link] };
  let header = await locateHeader(cc, library.header, flags);

  const advice = `Install the development package of lib${library.name} (${library.packages[0]}).`;
  if (!header && findOnPath('apt-get')) {
    flags = await unpackLibrary(library, progress).catch((error: unknown) => {
      progress.signal?.throwIfAborted();
      throw new StackError(`Could not fetch lib${library.name}. ${errorMessage(error)}\n${advice}`);
    });
    flags.ldflags.push(link);
    header = await locateHeader(cc, library.header, flags);
  }
  if (!header) throw new StackError(`${cc} cannot use lib${library.name}. ${advice}`);

  if (library.isIncludedBare) flags.cflags.push('-isystem', dirname(header));
  return flags;
}

async function unpackLibrary({ name, packages }: Library, progress: Progress): Promise<Flags> {
  const entry = `lib${name}-1-${osRelease().codename}-${process.arch}`;
  const root = await cached(entry, async ({ draft, scratch }) => {
    progress.report?.(`Downloading lib${name} (first time only)`);
    const apt = await PrivateApt.forThisSystem(scratch, progress.signal);
    await apt.unpack(packages, draft);
  });

  const dirs = (await libraryDirs(root)).map((dir) => join(root, dir));
  // OpenSSL keeps some headers in a folder for the architecture.
  const includes = ['', ...dirs.map((dir) => basename(dir))];
  return {
    cflags: includes.flatMap((name) => ['-isystem', join(root, 'usr/include', name)]),
    // Unlike a RUNPATH, an RPATH also serves the library's own dependencies.
    ldflags: [
      '-Wl,--disable-new-dtags',
      ...dirs.flatMap((dir) => [`-L${dir}`, '-Xlinker', `-rpath=${dir}`]),
    ],
  };
}

/** Undefined unless a program that includes the header compiles and links. */
async function locateHeader(cc: string, header: string, { cflags, ldflags }: Flags) {
  return inScratchDir('probe', async (dir) => {
    // cmocka's header needs these before it.
    const headers = ['setjmp.h', 'stdarg.h', 'stddef.h', 'stdint.h', header];
    const includes = headers.map((name) => `#include <${name}>\n`).join('');
    await writeFile(join(dir, 'probe.c'), `${includes}int main(void) { return 0; }\n`);
    await run(cc, [...cflags, 'probe.c', ...ldflags, '-o', 'probe'], { cwd: dir });

    const expanded = await run(cc, [...cflags, '-E', 'probe.c'], { cwd: dir });
    const paths = expanded.match(/(?<=^# 1 ")[^"]+/gm) ?? [];
    return paths.find((path) => path.endsWith(`/${header}`));
  }).catch((error: unknown) => {
    if (error instanceof StackError) return undefined;
    throw error;
  });
}
