import { join } from 'node:path';
import type { PlainSecret } from '@sublet/api/secrets/rules/seal';
import { buildVirtualDevice } from '../firmware/build-linux.ts';
import { StackError } from '../system/errors.ts';
import { inScratchDir } from '../system/scratch.ts';
import { adviceOnGrants, adviceOnTrap, assumptionsOf } from './advice.ts';
import { estimateMonth } from './estimate.ts';
import { observe, PROGRAM_ID, type Setting, TASK } from './observe.ts';
import type { Offer } from './offer.ts';
import type { LoadedProgram } from './program-file.ts';
import { sealForDevice } from './secrets.ts';

export interface Emulation extends Setting {
  program: LoadedProgram;
  offer: Offer;
  devices: number;
  secrets?: PlainSecret[];
  /** While it runs, this ends it with an outcome. Before that, it throws. */
  signal: AbortSignal;
  report: (line: string) => void;
  log: (text: string, atMs: number) => void;
}

export type Outcome = Awaited<ReturnType<typeof emulate>>;

/** The server would refuse these too. */
function requirePossible({ program, memoryBytes, tier, deepSleepMs }: Emulation): void {
  if (memoryBytes < program.minMemoryBytes) {
    throw new StackError(
      `The program needs at least ${program.minMemoryBytes} bytes of memory, and has ${memoryBytes}. Raise --memory.`,
    );
  }
  if (tier.kind === 'deadline' && deepSleepMs > 0) {
    throw new StackError('A deadline tier needs a device that stays awake. Drop --deep-sleep.');
  }
}

async function buildAndObserve(emulation: Emulation) {
  const { program, signal, report, log, durationMs, tier } = emulation;
  for (const advice of adviceOnGrants(emulation)) report(advice);
  const publishes = program.imports.includes('publish');
  return inScratchDir('emulate', async (dir) => {
    report('Building a virtual device');
    const { file } = await buildVirtualDevice({
      programs: [{ id: PROGRAM_ID, wasm: program.wasm }],
      version: 'emulator',
      outFile: join(dir, 'firmware'),
      progress: { signal, report },
    });
    const sealedSecrets = await sealForDevice(join(dir, 'device'), TASK, emulation.secrets ?? []);
    signal.throwIfAborted();
    report(`Running for ${durationMs / 1000} s in the ${tier.tier} tier. Ctrl-C ends it early.`);
    const watcher = { image: file, dir: join(dir, 'device'), publishes, signal, log };
    return observe({ ...emulation, sealedSecrets }, watcher);
  });
}

export async function emulate(emulation: Emulation) {
  requirePossible(emulation);
  const { program, offer, devices, stackBytes, memoryBytes } = emulation;
  const { trap, peakStackBytes, peakMemoryBytes, ...counted } = await buildAndObserve(emulation);

  const tier = emulation.tier.tier;
  const { sha256, codeBytes, minMemoryBytes, imports, needs } = program;
  const use = { ...counted, tier, stackBytes, memoryBytes, codeBytes, devices };
  return {
    program: { sha256, codeBytes, minMemoryBytes, imports, needs },
    tier,
    ...counted,
    memory: { reservedBytes: memoryBytes, peakBytes: peakMemoryBytes },
    // To preempt a task, Linux writes several KiB to its stack.
    stack: {
      reservedBytes: stackBytes,
      peakBytes: counted.preemptions > 0 ? null : peakStackBytes,
    },
    trap: trap === null ? null : { kind: trap, advice: adviceOnTrap(trap) },
    // A banned task's few turns say nothing of a month.
    cost:
      trap === null
        ? { ...estimateMonth(use, offer, new Date()), assumptions: assumptionsOf(use, emulation) }
        : null,
  };
}
