import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { StackError } from '../system/errors.ts';
import { run } from '../system/run.ts';
import { osRelease, PrivateApt } from './apt.ts';
import { cached } from './cache.ts';

export interface Progress {
  report?: (line: string) => void;
  signal?: AbortSignal;
}

/** The first Debian release that carries TimescaleDB. */
const SUITE = 'trixie';

// With jit=off nothing loads LLVM or z3, and Perl serves only Debian's cluster scripts.
const UNNEEDED = /^(libllvm|libz3|perl|libperl|lib.*-perl$|locales$|libc-l10n$|passwd$|libpam-mod)/;

export function programsEntry(source: 'debian' | 'apt'): string {
  const release = source === 'debian' ? SUITE : `own-${osRelease().codename}`;
  return `programs-1-${release}-${process.arch}`;
}

/**
 * PostgreSQL, TimescaleDB where there is one, and Mosquitto, unpacked into the cache and ready to
 * run from there. Returns the folder that stands for `/`.
 */
export function unpackPrograms(source: 'debian' | 'apt', progress: Progress): Promise<string> {
  return cached(programsEntry(source), async ({ draft, scratch, final }) => {
    progress.report?.('Downloading PostgreSQL and Mosquitto (first time only)');
    const apt =
      source === 'debian'
        ? await PrivateApt.forSuite(scratch, SUITE, progress.signal)
        : await PrivateApt.forThisSystem(scratch, progress.signal);

    const packages = [...(await databasePackages(apt)), 'mosquitto', 'mosquitto-clients'];
    await apt.unpack([...packages, 'patchelf'], draft, UNNEEDED);
    await relink(draft, final);
  });
}

async function databasePackages(apt: PrivateApt): Promise<string[]> {
  const names = await apt.packageNames('postgresql-');
  const servers = names.filter((name) => /^postgresql-\d\d$/.test(name));
  const server = servers.sort().at(-1);
  if (!server) throw new StackError("apt's sources offer no PostgreSQL.");
  return names.filter((name) => name === server || name === `${server}-timescaledb`);
}

export async function postgresBinDir(root: string): Promise<string> {
  const versions = await readdir(join(root, 'usr/lib/postgresql'));
  return join(root, 'usr/lib/postgresql', versions.sort().at(-1) ?? '', 'bin');
}

/** The library folders of an unpacked tree, relative to it. */
export async function libraryDirs(root: string): Promise<string[]> {
  const dirs: string[] = [];
  for (const parent of ['usr/lib', 'lib'].filter((dir) => existsSync(join(root, dir)))) {
    const entries = await readdir(join(root, parent));
    const multiarch = entries.filter((entry) => entry.includes('-linux-'));
    dirs.push(...multiarch.map((entry) => join(parent, entry)));
  }
  return dirs;
}

/** Points the programs in `draft` at the libraries beside them, where they will finally be. */
async function relink(draft: string, final: string): Promise<void> {
  const libraries = await libraryDirs(draft);
  const searchPath = (root: string) => libraries.map((dir) => join(root, dir)).join(':');
  const loader = await findLoader(draft, libraries);

  const patchelf = (args: string[]) => {
    const program = join(draft, 'usr/bin/patchelf');
    if (!loader) return run(program, args);
    return run(join(draft, loader), ['--library-path', searchPath(draft), program, ...args]);
  };

  const binDir = await postgresBinDir(draft);
  const programs = [
    ...(await readdir(binDir)).map((name) => join(binDir, name)),
    ...['sbin/mosquitto', 'bin/mosquitto_pub', 'bin/mosquitto_sub'].map((path) =>
      join(draft, 'usr', path),
    ),
  ];
  for (const program of programs) {
    if (loader) await patchelf(['--set-interpreter', join(final, loader), program]);
    // Unlike a RUNPATH, an RPATH also serves the libraries' own dependencies and the extensions.
    await patchelf(['--force-rpath', '--set-rpath', searchPath(final), program]);
  }
}

/** There is one only when libc itself was unpacked. */
async function findLoader(root: string, libraries: string[]): Promise<string | undefined> {
  for (const dir of libraries) {
    const loader = (await readdir(join(root, dir))).find((name) => name.startsWith('ld-linux'));
    if (loader) return join(dir, loader);
  }
  return undefined;
}
