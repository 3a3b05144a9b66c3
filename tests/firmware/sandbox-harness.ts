import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { compilePrograms } from '@sublet/infra/firmware/compile-programs';
import { findCompiler, WARNING_FLAGS } from '@sublet/infra/firmware/toolchain';
import { run } from '@sublet/infra/system/run';
import { actionNumber, FIRMWARE_DIR, MODULES } from './sandbox-modules.ts';

const SOURCES = [
  'sandbox-tests/harness.c',
  'core/src/sandbox.c',
  'ports/linux/context.c',
  'ports/linux/clock.c',
];

/** Long enough never to end a turn, however busy the machine is. */
const ENDLESS_SLICE_US = 100_000_000;

export const MEMORY_BYTES = 1001;

export interface Task {
  module?: keyof typeof MODULES;
  action?: string;
  operand?: number;
  stackBytes?: number;
  memoryBytes?: number;
  runs?: number;
  mostPreemptions?: number;
}

export interface Outcome {
  results: number[];
  trap?: string;
  preemptions: number;
  overrunBytes: number;
  unwipedBytes: number;
}

function describeTask(task: Task | 'then'): string {
  if (task === 'then') return task;
  const { module = 'actions', action, operand = 0, runs = 1, mostPreemptions = 1e9 } = task;
  const { stackBytes = 16_384, memoryBytes = MEMORY_BYTES } = task;
  const input = (BigInt(action ? actionNumber(action) : 0) << 32n) + BigInt(operand >>> 0);
  return [MODULES[module].id, stackBytes, memoryBytes, input, runs, mostPreemptions].join(',');
}

export async function buildHarness(outDir: string, cflags: string[]) {
  const cc = await findCompiler();
  const compiled = await compilePrograms({ programs: Object.values(MODULES), cc, cflags, outDir });
  const executable = join(outDir, 'harness');
  const spies = '-Wl,--wrap=free,--wrap=sublet_port_context_create';
  // Lazy binding would use the tasks' stacks, and hide how far they went themselves.
  const linking = [spies, '-Wl,-z,now', '-pthread', '-lrt', '-lm', '-o', executable];
  const compiling = [...WARNING_FLAGS, ...cflags, '-D_GNU_SOURCE', '-Icore/include'];
  await run(cc, [...compiling, ...SOURCES, ...compiled.objects, ...linking], {
    cwd: fileURLToPath(FIRMWARE_DIR),
  });

  async function runTasks(tasks: (Task | 'then')[], sliceUs = ENDLESS_SLICE_US) {
    const output = await run(executable, [String(sliceUs), ...tasks.map(describeTask)], {
      env: { ...process.env, ASAN_OPTIONS: 'detect_stack_use_after_return=1' },
      timeout: 60_000,
      killSignal: 'SIGKILL',
    });
    const lines = output.trim().split('\n');
    return lines.map((line) => JSON.parse(line) as Outcome);
  }
  return { ...compiled, runTasks };
}
