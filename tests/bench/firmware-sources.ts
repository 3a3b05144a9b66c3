import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { findHostToolchain, findTool } from '@sublet/infra/firmware/toolchain';
import { measureObject } from '@sublet/infra/firmware/translate/object-file';
import { repositoryRoot } from '@sublet/infra/system/host';
import { run } from '@sublet/infra/system/run';
import { inScratchDir } from '@sublet/infra/system/scratch';
import { progress } from './measure.ts';

export const FIRMWARE_DIR = join(repositoryRoot, 'firmware');
export const CORE_FLAGS = ['-std=c11', '-Icore/include', '-Icore/src'];

const RV32_FLAGS = ['--specs=picolibc.specs', '-march=rv32imc', '-mabi=ilp32', '-Os'];
/** A partial link joins the objects, and leaves the libraries out. */
const PARTIAL_LINK = ['-r', '-nostdlib', '-T/dev/null', '-Wl,--no-gc-sections'];

export async function sourcesIn(dir: string, prefix = ''): Promise<string[]> {
  const names = await readdir(join(FIRMWARE_DIR, dir));
  const sources = names.filter((name) => name.startsWith(prefix) && name.endsWith('.c'));
  return sources.map((name) => join(dir, name));
}

/** The flash and RAM that these sources take on an ESP32-C3. */
export async function sizeOnRv32(sources: string[], defines: string[] = []) {
  const cc = await findTool('riscv64-unknown-elf-gcc', { report: progress });
  const host = await findHostToolchain({ report: progress });
  // Only cJSON's header is wanted from this system, so its folders are searched last.
  const cjson = host.cflags.map((flag) => (flag === '-isystem' ? '-idirafter' : flag));
  const flags = [...RV32_FLAGS, ...CORE_FLAGS, ...cjson, ...defines, ...PARTIAL_LINK];

  return inScratchDir('bench', async (dir) => {
    const object = join(dir, 'joined.o');
    await run(cc, [...flags, ...sources, '-o', object], { cwd: FIRMWARE_DIR });
    return measureObject(await readFile(object));
  });
}
