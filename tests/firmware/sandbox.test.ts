import { createHash } from 'node:crypto';
import { mkdtempSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { MODULE_LIMITS } from '@sublet/api/programs/rules/refusals';
import { compilePrograms } from '@sublet/infra/firmware/compile-programs';
import { findCompiler, findTool, SANITIZER_FLAGS } from '@sublet/infra/firmware/toolchain';
import { confine } from '@sublet/infra/firmware/translate/confine';
import { wasm2c } from '@sublet/infra/firmware/translate/wasm2c';
import { run } from '@sublet/infra/system/run';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { buildHarness, MEMORY_BYTES, type Task } from './sandbox-harness.ts';
import {
  actionNumber,
  assemble,
  deeplyNested,
  HOSTILE_MARK,
  HUGE_FRAME_VALUES,
  MODULES,
} from './sandbox-modules.ts';

/** What a port has to add to a task's stack for the gate and the C library. */
const GATE_BYTES = 512;
const FLOAT_BITS = { nan: 0x7fc00000, twoTo31: 0x4f000000 };

const dir = mkdtempSync(join(tmpdir(), 'sublet-sandbox-'));
afterAll(() => rm(dir, { recursive: true }));

function sumOfRoots(steps: number): number[] {
  let sum = 0;
  for (let term = 1; term <= steps; term++) sum += Math.sqrt(term);
  return [...new Uint32Array(Float64Array.of(sum).buffer)];
}

describe.each([
  { build: 'optimised', cflags: ['-O2'], sanitized: false },
  // This is how the ESP32s reach memory. The sanitizer stands in for their alignment faults.
  {
    build: 'sanitized',
    cflags: [...SANITIZER_FLAGS, '-DSUBLET_STRICT_ALIGNMENT'],
    sanitized: true,
  },
])('the $build sandbox', ({ build, cflags, sanitized }) => {
  let harness: Awaited<ReturnType<typeof buildHarness>>;
  beforeAll(async () => {
    harness = await buildHarness(join(dir, build), cflags);
  });

  /** The sibling runs once before the task, and twice after it. */
  async function besideSibling(task: Task, sliceUs?: number) {
    const [sibling, outcome] = await harness.runTasks(
      [{ action: 'count_runs', runs: 3 }, task],
      sliceUs,
    );
    expect(sibling?.results).toEqual([1, 4, 9]);
    expect(sibling?.trap).toBeUndefined();
    if (!outcome) throw new Error('The harness printed too little.');
    return outcome;
  }

  async function trapOf(task: Task) {
    return (await besideSibling(task)).trap;
  }

  async function resultsOf(task: Task) {
    const { results, trap } = await besideSibling(task);
    expect(trap).toBeUndefined();
    return results;
  }

  async function expectStackOverflow(task: Task) {
    const { trap, overrunBytes } = await besideSibling(task);
    expect(trap).toBe('stack_overflow');
    // The sanitizer's own calls use much more.
    if (!sanitized) expect(overrunBytes).toBeLessThan(GATE_BYTES);
  }

  test('preempts an endless loop, time after time', async () => {
    const outcome = await besideSibling({ action: 'spin', mostPreemptions: 20 }, 2000);
    expect(outcome.preemptions).toBe(20);
    expect(outcome.trap).toBeUndefined();
  });

  test('resumes preempted tasks with their floating-point registers intact', async () => {
    const steps = [5_000_000, 4_000_000];
    const tasks = steps.map((operand) => ({ action: 'add_floats', operand }));
    const outcomes = await harness.runTasks(tasks, 200);
    expect(outcomes.map(({ results }) => results)).toEqual(steps.map(sumOfRoots));
    for (const { preemptions } of outcomes) expect(preemptions).toBeGreaterThan(0);
  });

  test('neither loses nor repeats a host call when preemption races it', async () => {
    const task = { action: 'echo_counts', operand: 20_000 };
    const counts = Array.from({ length: task.operand }, (_, count) => count);
    for (const { results, preemptions } of await harness.runTasks([task, task], 40)) {
      expect(results).toEqual(counts);
      expect(preemptions).toBeGreaterThan(10);
    }
  });

  test.each([
    ...[1, 2, 4, 8].flatMap((width) => [
      { action: `load${width * 8}`, last: MEMORY_BYTES - width },
      { action: `store${width * 8}`, last: MEMORY_BYTES - width },
    ]),
    { action: 'load_unused', last: MEMORY_BYTES - 4 },
    { action: 'store_next', last: MEMORY_BYTES - 20 },
    { action: 'fill', last: MEMORY_BYTES - 16 },
    { action: 'fill_long', last: MEMORY_BYTES - 16 },
    { action: 'copy_from', last: MEMORY_BYTES - 16 },
    { action: 'copy_to', last: MEMORY_BYTES - 16 },
    { action: 'init_from', last: 2 },
  ])('lets $action reach $last and no further', async ({ action, last }) => {
    expect(await trapOf({ action, operand: last })).toBeUndefined();
    expect(await trapOf({ action, operand: last + 1 })).toBe('out_of_bounds');
    expect(await trapOf({ action, operand: 2 ** 32 - 1 })).toBe('out_of_bounds');
  });

  test.each([
    ['out_of_bounds', { action: 'load_far', operand: 16 }],
    ['out_of_bounds', { action: 'store_far', operand: 16 }],
    ['out_of_bounds', { action: 'load8', memoryBytes: 0 }],
    ['out_of_bounds', { action: 'load64', memoryBytes: 7 }],
    ['out_of_bounds', { module: 'start', operand: 1, memoryBytes: 1003 }],
    ['division_by_zero', { module: 'start', operand: 0, memoryBytes: 1004 }],
    ['division_by_zero', { action: 'divide', operand: 0 }],
    ['division_by_zero', { action: 'remainder64', operand: 0 }],
    ['integer_overflow', { action: 'divide', operand: -1 }],
    ['integer_overflow', { action: 'convert', operand: FLOAT_BITS.twoTo31 }],
    ['invalid_conversion', { action: 'convert', operand: FLOAT_BITS.nan }],
    ['unreachable', { action: 'unreachable' }],
    ['bad_indirect_call', { action: 'call_entry', operand: 61 }],
    ['bad_indirect_call', { action: 'call_entry', operand: 63 }],
    ['bad_indirect_call', { action: 'call_entry', operand: 64 }],
    ['bad_indirect_call', { action: 'call_entry', operand: -1 }],
  ] satisfies [string, Task][])('traps with %s on %j', async (trap, task) => {
    expect(await besideSibling(task)).toMatchObject({ trap, results: [] });
  });

  test('calls the host through a table, and saturates a conversion', async () => {
    expect(await resultsOf({ action: 'call_entry', operand: 62 })).toEqual([7]);
    const saturated = await resultsOf({ action: 'saturate', operand: FLOAT_BITS.twoTo31 });
    expect(saturated).toEqual([2 ** 31 - 1]);
  });

  test.each([0, 1, 2, 3, 4, 7])('reads back what it wrote at address %i', async (operand) => {
    const results = await resultsOf({ action: 'unaligned', operand });
    expect(results).toEqual([0x55443322, 0xffff8877, 3, 0x7766553f]);
  });

  test('never grows memory', async () => {
    expect(await resultsOf({ action: 'grow', operand: 1 })).toEqual([2 ** 32 - 1, 1]);
    expect(await resultsOf({ action: 'grow', memoryBytes: 65_537 })).toEqual([2, 2]);
  });

  test('loads data and runs the start function once, and can preempt it', async () => {
    const task = { module: 'start', memoryBytes: 1004, runs: 2 } as const;
    expect(await resultsOf({ ...task, operand: 5 })).toEqual([2, 8, 100, 100]);
    const endless = await besideSibling({ ...task, operand: -1, mostPreemptions: 5 }, 2000);
    expect(endless).toMatchObject({ preemptions: 5, results: [] });
  });

  test.each(['recurse', 'recurse_last', 'recurse_indirectly'])('stops %s', async (action) => {
    await expectStackOverflow({ action, operand: actionNumber(action) });
  });

  test('bounds recursion by the bytes of stack that the task reserved', async () => {
    const task = { action: 'recurse_to', operand: 2000 };
    await expectStackOverflow({ ...task, stackBytes: 2048 });
    expect(await resultsOf({ ...task, stackBytes: 512 * 1024 })).toHaveLength(2001);
  });

  test('stops a huge frame before it leaves the stack, wherever the stack ends', async () => {
    const { id } = MODULES.hugeFrame;
    const frameBytes = harness.programs.find((each) => each.id === id)?.largestFrameBytes ?? 0;
    expect(frameBytes).toBeGreaterThan(2 * GATE_BYTES);
    for (const frames of [0.1, 0.9, 1.1, 1.5, 2.1, 2.5, 3.1, 3.9]) {
      const stackBytes = Math.round(frames * frameBytes);
      await expectStackOverflow({ module: 'hugeFrame', operand: 50, stackBytes });
    }
    const roomy = await resultsOf({ module: 'hugeFrame', operand: 1, stackBytes: 4 * frameBytes });
    expect(roomy).toHaveLength(2 * HUGE_FRAME_VALUES);
  });

  test('shows no task what another wrote, and wipes memory before freeing it', async () => {
    const write = { action: 'scribble', operand: MEMORY_BYTES };
    const read = { action: 'sum_memory', operand: MEMORY_BYTES };
    const [writer, beside, after] = await harness.runTasks([write, read, 'then', read]);
    expect(writer?.trap).toBeUndefined();
    expect(writer?.unwipedBytes).toBe(0);
    expect([beside?.results, after?.results]).toEqual([[0], [0]]);
  });

  test('runs a module with hostile names, of which none is in the image', async () => {
    expect(await resultsOf({ module: 'hostileNames' })).toEqual([5]);
    for (const object of harness.objects) {
      expect(object + (await readFile(object, 'latin1'))).not.toContain(HOSTILE_MARK);
    }
  });
});

describe('compiling programs', () => {
  const { actions, start, hostileNames } = MODULES;

  async function compile(programs: { id: string; wasm: Uint8Array }[]) {
    const outDir = mkdtempSync(join(dir, 'objects-'));
    return compilePrograms({ programs, cc: await findCompiler(), cflags: ['-O2'], outDir });
  }

  test('lets no name from a module reach C source', async () => {
    expect(Buffer.from(hostileNames.wasm).includes(HOSTILE_MARK)).toBe(true);
    const { source } = confine(await wasm2c(hostileNames.wasm, 'program'));
    expect(source).toContain('program_run');
    expect(source).not.toContain(HOSTILE_MARK);
  });

  test('stops if it cannot place the stack check in every function', async () => {
    const translation = await wasm2c(hostileNames.wasm, 'program');
    const source = translation.source.replace(' {\n  FUNC_PROLOGUE;', '\n{\n  FUNC_PROLOGUE;');
    expect(() => confine({ ...translation, source })).toThrow('a function has an unknown shape');
  });

  test('builds an image with no programs', async () => {
    expect(await compile([])).toMatchObject({ objects: [expect.any(String)], programs: [] });
  });

  test('compiles the oddest modules that an upload accepts', async () => {
    const yields = '(import "sublet" "yield" (func))';
    const modules = [
      assemble('(module (func (export "run")))'),
      assemble(`(module ${yields} (export "run" (func 0)) (start 0))`),
      assemble(`(module ${yields} ${yields} (table funcref (elem 0 1)) (func (export "run")))`),
      // wasm2c has a small stack of its own, which this limit protects.
      deeplyNested(MODULE_LIMITS['levels of nested blocks']),
    ];
    const programs = modules.map((wasm, index) => ({ id: String(index).repeat(16), wasm }));
    expect((await compile(programs)).objects).toHaveLength(modules.length + 1);
  });

  test('keeps one copy of the code that two programs share', async () => {
    const { objects, programs } = await compile([start, { ...start, id: 'f'.repeat(16) }]);
    const sha256 = createHash('sha256').update(start.wasm).digest('hex');
    expect(programs).toMatchObject([{ id: start.id, sha256 }, { sha256 }]);
    expect(objects).toHaveLength(2);
  });

  test('refuses a bad id, a repeated id and an invalid module', async () => {
    await expect(compile([{ ...start, id: '", .run = 0' }])).rejects.toThrow('sixteen hex digits');
    await expect(compile([start, start])).rejects.toThrow('listed twice');
    const wasm = assemble('(module (import "env" "system" (func)) (func (export "run")))');
    await expect(compile([{ id: start.id, wasm }])).rejects.toThrow(/Program 0+a2 .*system/);
  });

  test('compiles for a 32-bit chip, and needs only the gate and leaf functions', async () => {
    const cc = await findTool('riscv64-unknown-elf-gcc');
    const cflags = ['--specs=picolibc.specs', '-march=rv32imc', '-mabi=ilp32'];
    const outDir = join(dir, 'riscv');
    const { objects, programs } = await compilePrograms({
      programs: [actions],
      cc,
      cflags,
      outDir,
    });
    const object = objects.slice(0, 1);

    const needed = await run(cc.replace(/gcc$/, 'nm'), ['--undefined-only', '-j', ...object]);
    const allowed = /^(sublet_sandbox_\w+|mem(set|cpy|move|cmp)|sqrt|__\w+(si|di|sf|df)\d?)$/;
    expect(needed.split(/\s+/).filter((name) => name && !allowed.test(name))).toEqual([]);

    const sizes = await run(cc.replace(/gcc$/, 'size'), object);
    const [text, data, bss] = sizes.split('\n')[1]?.match(/\d+/g)?.map(Number) ?? [];
    expect({ text, data, bss }).toEqual({ text: programs[0]?.flashBytes, data: 0, bss: 0 });
  });
});
