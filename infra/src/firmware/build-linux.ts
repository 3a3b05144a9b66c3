import { createHash, randomUUID } from 'node:crypto';
import { mkdir, mkdtemp, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { availableParallelism, tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { cached } from '../programs/cache.ts';
import type { Progress } from '../programs/unpack.ts';
import { inParallel } from '../simulator/in-parallel.ts';
import { repositoryRoot } from '../system/host.ts';
import { run } from '../system/run.ts';
import { compilePrograms } from './compile-programs.ts';
import { type BuiltImage, checkVersion, type ImageProgram } from './image.ts';
import { findHostToolchain, SANITIZER_FLAGS } from './toolchain.ts';
import { contentKey } from './translate/content-key.ts';

const FIRMWARE_DIR = join(repositoryRoot, 'firmware');
const SOURCE_DIRS = ['core/include', 'core/src', 'ports/linux'];

// Warnings are left to the tests: a newer compiler's must not stop a user's build.
const FIRMWARE_FLAGS = ['-std=c11', '-D_GNU_SOURCE', '-Wall', '-Wextra', '-Icore/include'];
// Both serve ports/linux/memory_use.c. Lazy binding would use kilobytes of a task's stack.
const LINK_FLAGS = ['-Wl,--wrap=sublet_sandbox_destroy', '-Wl,-z,now'];

export interface VirtualDeviceBuild {
  programs: ImageProgram[];
  version: string;
  outFile: string;
  /** With AddressSanitizer and UndefinedBehaviorSanitizer, and warnings as errors. */
  sanitize?: boolean;
  progress?: Progress;
}

/** Builds the executable of a virtual device. The same inputs give the same digest. */
export async function buildVirtualDevice(build: VirtualDeviceBuild): Promise<BuiltImage> {
  const { programs, sanitize = false, progress = {} } = build;
  const version = checkVersion(build.version);
  const file = resolve(build.outFile);
  const { cc, cflags, ldflags } = await findHostToolchain(progress);
  const codeFlags = sanitize ? ['-O1', '-Werror', ...SANITIZER_FLAGS] : ['-O2'];

  await mkdir(dirname(file), { recursive: true });
  const scratch = await mkdtemp(join(tmpdir(), 'sublet-image-'));
  // Renamed into place, so that a device that boots meanwhile finds a whole image.
  const draft = `${file}.${randomUUID()}`;
  try {
    const firmware = await compileFirmware(cc, [...cflags, ...codeFlags], progress);
    // Sanitizers would change the frames that the sandbox measures, and the flash that is billed.
    const compiled = await compilePrograms({ programs, cc, cflags: [], outDir: scratch });
    const objects = [...firmware, ...compiled.objects];
    const digest = await digestOf(version, objects);

    const label = join(scratch, 'label.c');
    await writeFile(label, labelSource(version, digest));
    const inputs = [label, ...objects, ...ldflags];
    await run(cc, [...codeFlags, ...LINK_FLAGS, ...inputs, '-o', draft], {
      signal: progress.signal,
    });
    await rename(draft, file);

    const sizes = compiled.programs.map(({ id, flashBytes }) => ({ id, flashBytes }));
    return { file, target: 'linux', version, digest, programs: sizes };
  } finally {
    await rm(scratch, { recursive: true, force: true });
    await rm(draft, { force: true });
  }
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

/** The objects of the core and the port, which the cache keeps by their sources' content. */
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
  return sources.map((source) => join(dir, objectName(source)));
}

async function digestOf(version: string, objects: string[]): Promise<string> {
  const hash = createHash('sha256').update(`${version}\n`);
  for (const object of objects) hash.update(await readFile(object));
  return hash.digest('hex');
}

function labelSource(version: string, digest: string): string {
  return `const char sublet_linux_version[] = "${version}";
const char sublet_linux_digest[] = "${digest}";
`;
}
