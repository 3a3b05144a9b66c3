import { on } from 'node:events';
import { mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildVirtualDevice } from '@sublet/infra/firmware/build-linux';
import { compilePrograms } from '@sublet/infra/firmware/compile-programs';
import type { ConsoleLine } from '@sublet/infra/firmware/device-console';
import { compileC } from '@sublet/infra/firmware/compile-source';
import { findCompiler, findHostToolchain, findTool } from '@sublet/infra/firmware/toolchain';
import { measureObject } from '@sublet/infra/firmware/translate/object-file';
import { VirtualDevice } from '@sublet/infra/firmware/virtual-device';
import { repositoryRoot } from '@sublet/infra/system/host';
import { run } from '@sublet/infra/system/run';
import type { Desired } from '@sublet/schemas/mqtt/desired';
import { progress, rounded } from './measure.ts';

const FIRMWARE_DIR = join(repositoryRoot, 'firmware');
const PROGRAM_ID = '00000000000000b1';
const GIVE_UP_MS = 120_000;

/** In the order of firmware/bench/kernels.h. */
const KERNELS = ['sum', 'crc', 'sort'];
const USUAL_TASKS = 16;
const FEWER_TASKS = 8;

const DESIRED: Desired = {
  version: 1,
  tasks: [
    {
      task: 'bench',
      tier: 'standard',
      banned: false,
      stackBytes: 4096,
      memoryBytes: 4096,
      programs: [PROGRAM_ID],
    },
  ],
  tiers: [{ tier: 'standard', kind: 'shared', weight: 1, sliceMs: 100 }],
  scheduler: { policy: 'cooperative', sliceMs: 100, roundsPerWake: 1 },
  sleepMs: 0,
  reportIntervalMs: 60_000,
};

async function benchPrograms(source: string) {
  const wasm = await compileC(join(FIRMWARE_DIR, 'bench', source), { report: progress });
  return [{ id: PROGRAM_ID, wasm }];
}

async function compareWithNative(outDir: string): Promise<Record<string, number>> {
  progress('Timing native and sandboxed code');
  const cc = await findCompiler();
  const programs = await benchPrograms('kernels_program.c');
  const { objects } = await compilePrograms({ programs, cc, cflags: [], outDir });
  const sandbox = ['core/src/sandbox.c', 'ports/linux/context.c', 'ports/linux/clock.c'];
  const executable = join(outDir, 'compare');
  const flags = ['-O2', '-Icore/include', '-pthread', '-lrt', '-lm', '-o', executable];
  await run(cc, ['bench/compare.c', ...sandbox, ...objects, ...flags], { cwd: FIRMWARE_DIR });

  const lines = (await run(executable, [])).split('\n');
  const figures: Record<string, number> = {};
  for (const [index, kernel] of KERNELS.entries()) {
    const best = JSON.parse(lines[index] ?? '') as { nativeNs: number; sandboxedNs: number };
    figures[`${kernel}Ratio`] = rounded(best.sandboxedNs / best.nativeNs, 3);
    figures[`${kernel}NativeMs`] = rounded(best.nativeNs / 1e6, 1);
  }
  return figures;
}

/** The program times itself on a virtual device, and logs each figure as a name and a number. */
async function timeDispatcher(dir: string): Promise<Record<string, number>> {
  progress('Timing the dispatcher');
  const programs = await benchPrograms('dispatch_program.c');
  const outFile = join(dir, 'virtual-device');
  await buildVirtualDevice({ programs, version: 'bench', outFile });

  const device = new VirtualDevice({ image: outFile, dir: join(dir, 'device'), stdio: true });
  const ended = new AbortController();
  device.once('off', (error) => ended.abort(error));
  const signal = AbortSignal.any([ended.signal, AbortSignal.timeout(GIVE_UP_MS)]);
  const lines = on(device, 'line', { signal }) as AsyncIterable<[ConsoleLine]>;
  const figures: Record<string, number> = {};
  device.start();
  try {
    for await (const [line] of lines) {
      if (line.type === 'link' && line.up) device.send('desired', DESIRED);
      if (line.type !== 'log' || line.kind === 'boot') continue;
      if (line.kind !== 'log') throw new Error(`The device reported ${line.kind}: ${line.text}`);
      const [name = '', value] = line.text.split(' ');
      figures[name] = Number(value);
      if (name === 'switchNs') break;
    }
  } finally {
    await device.stop();
  }
  return figures;
}

async function measureCore(dir: string): Promise<Record<string, number>> {
  progress('Compiling the core for rv32imc');
  const cc = await findTool('riscv64-unknown-elf-gcc', { report: progress });
  const host = await findHostToolchain({ report: progress });
  // Only cJSON's header is wanted from this system, so its folders are searched last.
  const cjson = host.cflags.map((flag) => (flag === '-isystem' ? '-idirafter' : flag));
  const target = ['--specs=picolibc.specs', '-march=rv32imc', '-mabi=ilp32', '-std=c11', '-Os'];
  const names = await readdir(join(FIRMWARE_DIR, 'core/src'));
  const sources = names.filter((name) => name.endsWith('.c')).map((name) => `core/src/${name}`);

  async function sizeWith(tasks: number) {
    const object = join(dir, `core-${tasks}.o`);
    const flags = [...target, ...cjson, '-Icore/include', `-DSUBLET_MAX_TASKS=${tasks}`];
    // A partial link joins the objects, and leaves the libraries out.
    const linking = ['-r', '-nostdlib', '-T/dev/null', '-Wl,--no-gc-sections', '-o', object];
    await run(cc, [...flags, ...sources, 'bench/state.c', ...linking], { cwd: FIRMWARE_DIR });
    return measureObject(await readFile(object));
  }

  const [usual, fewer] = await Promise.all([sizeWith(USUAL_TASKS), sizeWith(FEWER_TASKS)]);
  const ramBytesPerTask = (usual.ramBytes - fewer.ramBytes) / (USUAL_TASKS - FEWER_TASKS);
  return {
    coreFlashBytes: usual.flashBytes,
    coreRamBytes: rounded(usual.ramBytes - USUAL_TASKS * ramBytesPerTask),
    ramBytesPerTask: rounded(ramBytesPerTask),
  };
}

export async function benchFirmware(): Promise<Record<string, number>> {
  const dir = await mkdtemp(join(tmpdir(), 'sublet-bench-'));
  try {
    return {
      ...(await compareWithNative(dir)),
      ...(await timeDispatcher(dir)),
      ...(await measureCore(dir)),
    };
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}
