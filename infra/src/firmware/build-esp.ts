import { createPrivateKey } from 'node:crypto';
import { cp, mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { readImage } from '@sublet/api/releases/rules/image';
import { z } from 'zod';
import type { Progress } from '../programs/unpack.ts';
import { aboutFile } from '../release/files.ts';
import { errorMessage, StackError } from '../system/errors.ts';
import { findOnPath, repositoryRoot } from '../system/host.ts';
import { run } from '../system/run.ts';
import { inScratchDir } from '../system/scratch.ts';
import { compilePrograms } from './compile-programs.ts';
import { type BuiltImage, checkVersion, type ImageProgram, type Target } from './image.ts';
import { macroWithout, type Service } from './services.ts';
import { releaseKeysSource, type Trust } from './trust.ts';

const PROJECT_DIR = join(repositoryRoot, 'firmware/ports/esp-idf');
const APP_FILE = 'sublet.bin';
const SIGNING_KEY_BITS = 3072;

type EspTarget = Exclude<Target, 'linux'>;

/** The flags that make objects fit to link with ESP-IDF's own. */
const COMPILERS: Record<EspTarget, { name: string; cflags: string[] }> = {
  esp32s3: { name: 'xtensa-esp32s3-elf-gcc', cflags: ['-mlongcalls'] },
  esp32c3: { name: 'riscv32-esp-elf-gcc', cflags: ['-march=rv32imc_zicsr_zifencei'] },
  esp32c6: { name: 'riscv32-esp-elf-gcc', cflags: ['-march=rv32imac_zicsr_zifencei'] },
};

const flashList = z.object({ flash_files: z.record(z.string(), z.string()) });

export interface EspBuild extends Trust {
  target: EspTarget;
  programs: ImageProgram[];
  version: string;
  outDir: string;
  /** With secure boot and encrypted flash. It needs `signingKey`, the path of a private key. */
  production?: boolean;
  signingKey?: string;
  /** The path of the user's own settings, which override the project's. */
  defaultsFile?: string;
  /** The services to leave out. */
  without?: readonly Service[];
  progress?: Progress;
}

/** Builds with the user's own ESP-IDF, afresh, so that no setting lingers from another build. */
export async function buildEspImage(build: EspBuild): Promise<BuiltImage> {
  const { target, programs, progress = {} } = build;
  const version = checkVersion(build.version);
  const outDir = resolve(build.outDir);

  return inScratchDir('image', async (scratch) => {
    const defaults = await writeDefaults(build, scratch);
    const { cc, idf } = findEspIdf(target);
    await mkdir(outDir, { recursive: true });
    const { cflags } = COMPILERS[target];
    const compiled = await compilePrograms({ programs, cc, cflags, outDir: scratch });
    const keysFile = join(scratch, 'release_keys.c');
    await writeFile(keysFile, releaseKeysSource(build.trustedKeys));

    progress.report?.(`Building for ${target} with ESP-IDF, which takes a few minutes`);
    const buildDir = join(scratch, 'build');
    const variables = Object.entries({
      IDF_TARGET: target,
      PROJECT_VER: version,
      SDKCONFIG: join(buildDir, 'sdkconfig'),
      SDKCONFIG_DEFAULTS: defaults.join(';'),
      SUBLET_PROGRAM_OBJECTS: compiled.objects.join(';'),
      SUBLET_RELEASE_KEYS: keysFile,
      SUBLET_SECURITY_VERSION: build.securityVersion ?? 0,
    }).map(([name, value]) => `-D${name}=${value}`);
    await run(idf, ['-C', PROJECT_DIR, '-B', buildDir, ...variables, 'build'], {
      // idf.py refuses a target that differs from the shell's.
      env: { ...process.env, IDF_TARGET: target },
      signal: progress.signal,
    });

    const digest = readDigest(await readFile(join(buildDir, APP_FILE)), build);
    await copyResults(buildDir, outDir);
    const sizes = compiled.programs.map(({ id, flashBytes }) => ({ id, flashBytes }));
    return { file: join(outDir, APP_FILE), target, version, digest, programs: sizes };
  });
}

function findEspIdf(target: EspTarget): { cc: string; idf: string } {
  const idf = findOnPath('idf.py');
  if (!process.env.IDF_PATH || !idf) {
    throw new StackError(
      `An image for ${target} needs ESP-IDF 5.5, and this shell has no IDF_PATH or no idf.py.\n` +
        'Install it, and run `. esp-idf/export.sh` first: see docs/boards.md.',
    );
  }
  const { name } = COMPILERS[target];
  const cc = findOnPath(name);
  if (cc) return { cc, idf };
  throw new StackError(
    `${name} is not on PATH. Run ESP-IDF's \`install.sh ${target}\`, and its export.sh again.`,
  );
}

async function readInput(what: string, path: string): Promise<string> {
  return readFile(path, 'utf8').catch((cause: unknown) => {
    throw new StackError(`Cannot read ${what}: ${errorMessage(cause)}`, { cause });
  });
}

function isSigningKey(pem: string): boolean {
  try {
    const key = createPrivateKey(pem);
    const bits = key.asymmetricKeyDetails?.modulusLength;
    return key.asymmetricKeyType === 'rsa' && bits === SIGNING_KEY_BITS;
  } catch {
    return false;
  }
}

/** The files of settings, weakest first. Users' paths stay out of CMake's lists and of Kconfig. */
async function writeDefaults(build: EspBuild, scratch: string): Promise<string[]> {
  const { production = false, signingKey, defaultsFile, without = [] } = build;
  if (production !== (signingKey !== undefined)) {
    throw new StackError('--production and --signing-key go together: give both or neither.');
  }
  const files = [join(PROJECT_DIR, 'sdkconfig.defaults')];
  const lines = defaultsFile ? [await readInput('the settings', defaultsFile)] : [];
  lines.push(...without.map((service) => `CONFIG_${macroWithout(service)}=y`));
  if (signingKey !== undefined) {
    if (!isSigningKey(await readInput('the signing key', signingKey))) {
      throw new StackError(
        `${signingKey} is not a private RSA-${SIGNING_KEY_BITS} key in PEM, with no passphrase.`,
      );
    }
    const link = join(scratch, 'signing-key.pem');
    await symlink(resolve(signingKey), link);
    files.push(join(PROJECT_DIR, 'sdkconfig.production'));
    lines.push(`CONFIG_SECURE_BOOT_SIGNING_KEY=${JSON.stringify(link)}`);
  }
  const own = join(scratch, 'sdkconfig.own');
  await writeFile(own, `${lines.join('\n')}\n`);
  return [...files, own];
}

/** The hash of the ELF file, which a device reads from the same place in its own image. */
function readDigest(image: Buffer, { securityVersion }: EspBuild): string {
  const facts = aboutFile(APP_FILE, () => readImage(image));
  if (securityVersion !== undefined && facts.securityVersion !== securityVersion) {
    throw new StackError(
      `The image has security version ${facts.securityVersion}, not ${securityVersion}. ` +
        'With anti-rollback on, CONFIG_BOOTLOADER_APP_SECURE_VERSION sets it.',
    );
  }
  if (/[^0]/.test(facts.digest)) return facts.digest;
  throw new StackError(`ESP-IDF made a ${APP_FILE} with no digest in its app descriptor.`);
}

/** What `esptool.py write_flash @flash_args` needs, and what explains a panic's backtrace. */
async function copyResults(buildDir: string, outDir: string): Promise<void> {
  const list = await readFile(join(buildDir, 'flasher_args.json'), 'utf8');
  const parts = Object.values(flashList.parse(JSON.parse(list)).flash_files);
  for (const name of [...parts, 'flash_args', 'sublet.elf', 'sdkconfig']) {
    await cp(join(buildDir, name), join(outDir, name));
  }
}
