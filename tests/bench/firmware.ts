import { on } from 'node:events';
import { join } from 'node:path';
import { buildVirtualDevice } from '@sublet/infra/firmware/build-linux';
import { compilePrograms } from '@sublet/infra/firmware/compile-programs';
import type { ConsoleLine } from '@sublet/infra/firmware/device-console';
import { compileC } from '@sublet/infra/firmware/compile-source';
import { findCompiler } from '@sublet/infra/firmware/toolchain';
import { VirtualDevice } from '@sublet/infra/firmware/virtual-device';
import { run } from '@sublet/infra/system/run';
import { inScratchDir } from '@sublet/infra/system/scratch';
import type { Desired } from '@sublet/schemas/mqtt/desired';
import { FIRMWARE_DIR, sizeOnRv32, sourcesIn } from './firmware-sources.ts';
import { progress, rounded } from './measure.ts';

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

async function measureCore(): Promise<Record<string, number>> {
  progress('Compiling the core for rv32imc');
  const sources = [...(await sourcesIn('core/src')), 'bench/state.c'];
  const sizeWith = (tasks: number) => sizeOnRv32(sources, [`-DSUBLET_MAX_TASKS=${tasks}`]);

  const usual = await sizeWith(USUAL_TASKS);
  const fewer = await sizeWith(FEWER_TASKS);
  const ramBytesPerTask = (usual.ramBytes - fewer.ramBytes) / (USUAL_TASKS - FEWER_TASKS);
  return {
    coreFlashBytes: usual.flashBytes,
    coreRamBytes: rounded(usual.ramBytes - USUAL_TASKS * ramBytesPerTask),
    ramBytesPerTask: rounded(ramBytesPerTask),
  };
}

export function benchFirmware(): Promise<Record<string, number>> {
  return inScratchDir('bench', async (dir) => ({
    ...(await compareWithNative(dir)),
    ...(await timeDispatcher(dir)),
    ...(await measureCore()),
  }));
}
