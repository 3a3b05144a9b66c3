import { createHash } from 'node:crypto';
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { writeAtomically } from '@sublet/api/pki/files';
import { type ImageContent, writeImage } from '@sublet/api/releases/rules/image';
import { cached } from '../programs/cache.ts';
import type { Progress } from '../programs/unpack.ts';
import { repositoryRoot } from '../system/host.ts';
import { inParallel } from '../system/in-parallel.ts';
import { run } from '../system/run.ts';
import { inScratchDir } from '../system/scratch.ts';
import { compilePrograms } from './compile-programs.ts';
import { type BuiltImage, checkVersion, type ImageProgram } from './image.ts';
import { isSourceOf, macroWithout, type Service } from './services.ts';
import { findHostToolchain, SANITIZER_FLAGS } from './toolchain.ts';
import { contentKey } from './translate/content-key.ts';
import { PROJECT, releaseKeysSource, type Trust } from './trust.ts';

const FIRMWARE_DIR = join(repositoryRoot, 'firmware');
const SOURCE_DIRS = ['core/include', 'core/src', 'core/services', 'ports/linux'];
const SERVICE_LIST = 'core/services/image_services.c';

// Warnings are left to the tests: a newer compiler's must not stop a user's build.
const FIRMWARE_FLAGS = [
  '-std=c11',
  '-D_GNU_SOURCE',
  '-Wall',
  '-Wextra',
  '-Icore/include',
  '-Icore/src',
];
// Both serve ports/linux/memory_use.c. Lazy binding would use kilobytes of a task's stack.
const LINK_FLAGS = ['-Wl,--wrap=sublet_sandbox_destroy', '-Wl,-z,now'];

/** One of `extraSources`, for a release that shows a fallback. */
export const CRASH_AT_BOOT = join(FIRMWARE_DIR, 'faults/crash_at_boot.c');

export interface VirtualDeviceBuild extends Trust {
  programs: ImageProgram[];
  version: string;
  outFile: string;
  /** Paths of C files to link in. */
  extraSources?: string[];
  /** The services to leave out. */
  without?: readonly Service[];
  /** With AddressSanitizer and UndefinedBehaviorSanitizer, and warnings as errors. */
  sanitize?: boolean;
  progress?: Progress;
}

/** Builds a virtual device's executable, in an image. The same inputs give the same digest. */
export async function buildVirtualDevice(build: VirtualDeviceBuild): Promise<BuiltImage> {
  const { programs, securityVersion = 0, sanitize = false, without = [], progress = {} } = build;
  const version = checkVersion(build.version);
  const file = resolve(build.outFile);
  const { cc, cflags, ldflags } = await findHostToolchain(progress);
  const codeFlags = sanitize ? ['-O1', '-Werror', ...SANITIZER_FLAGS] : ['-O2'];

  await mkdir(dirname(file), { recursive: true });
  return inScratchDir('image', async (scratch) => {
    const objects = await compileFirmware(cc, [...cflags, ...codeFlags], progress);
    if (without.length > 0) {
      const listFile = join(scratch, 'services.o');
      const macros = without.map((service) => `-D${macroWithout(service)}`);
      const listFlags = [...FIRMWARE_FLAGS, ...cflags, ...codeFlags, ...macros];
      await run(cc, [...listFlags, '-c', SERVICE_LIST, '-o', listFile], { cwd: FIRMWARE_DIR });
      objects.set(SERVICE_LIST, listFile);
    }
    const firmware = [...objects]
      .filter(([source]) => !without.some((service) => isSourceOf(service, source)))
      .map(([, object]) => object);
    // Sanitizers would change the frames that the sandbox measures, and the flash that is billed.
    const compiled = await compilePrograms({ programs, cc, cflags: [], outDir: scratch });
    const keys = join(scratch, 'keys.c');
    await writeFile(keys, releaseKeysSource(build.trustedKeys));
    const extras = (build.extraSources ?? []).map((source) => resolve(source));
    const parts = [...firmware, ...compiled.objects, keys, ...extras];
    const digest = await digestOf(`${version} ${securityVersion}`, parts);

    const label = { chip: 'linux', project: PROJECT, version, securityVersion, digest };
    const labelFile = join(scratch, 'label.c');
    await writeFile(labelFile, labelSource(label));
    const executable = join(scratch, 'sublet');
    const flags = [...FIRMWARE_FLAGS, ...cflags, ...codeFlags, ...LINK_FLAGS];
    await run(cc, [...flags, labelFile, ...parts, ...ldflags, '-o', executable], {
      cwd: FIRMWARE_DIR,
      signal: progress.signal,
    });
    const image = writeImage({ ...label, payload: await readFile(executable) });
    await writeAtomically(file, image, 0o644);

    const sizes = compiled.programs.map(({ id, flashBytes }) => ({ id, flashBytes }));
    return { file, target: 'linux', version, digest, programs: sizes };
  });
}

/** Relative to the firmware's folder. */
async function listSources(): Promise<string[]> {
  const paths: string[] = [];
  for (const dir of SOURCE_DIRS) {
    const names = await readdir(join(FIRMWARE_DIR, dir), { recursive: true });
    paths.push(...names.filter((name) => /\.[ch]$/.test(name)).map((name) => join(dir, name)));
  }
  return paths.sort();
}

/** The objects of the core and the port, by source. The cache keeps them by their content. */
async function compileFirmware(cc: string, cflags: string[], { report, signal }: Progress) {
  const flags = [...FIRMWARE_FLAGS, ...cflags];
  const paths = await listSources();
  const texts = await Promise.all(paths.map((path) => readFile(join(FIRMWARE_DIR, path), 'utf8')));
  const key = contentKey(await run(cc, ['--version']), flags, paths, texts);

  const sources = paths.filter((path) => path.endsWith('.c'));
  const objectName = (source: string) => `${source.replaceAll('/', '-')}.o`;
  const dir = await cached(`firmware-${key}`, async ({ draft }) => {
    report?.('Compiling the firmware');
    await inParallel(sources, availableParallelism(), async (source) => {
      const files = ['-c', source, '-o', join(draft, objectName(source))];
      await run(cc, [...flags, ...files], { cwd: FIRMWARE_DIR, signal });
    });
  });
  return new Map(sources.map((source) => [source, join(dir, objectName(source))]));
}

async function digestOf(versions: string, files: string[]): Promise<string> {
  const hash = createHash('sha256').update(`${versions}\n`);
  for (const file of files) hash.update(await readFile(file));
  return hash.digest('hex');
}

function labelSource(label: Omit<ImageContent, 'payload'>): string {
  return `#include <stdint.h>

const char sublet_linux_version[] = "${label.version}";
const char sublet_linux_digest[] = "${label.digest}";
const char sublet_linux_project[] = "${label.project}";
const uint32_t sublet_linux_security_version = ${label.securityVersion};
`;
}
