// The SDKs in Node's own engine. emulate.test.ts runs them on the firmware.
import { mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { defaultMemoryBytes, inspectModule } from '@sublet/api/programs/rules/module';
import { compileSource } from '@sublet/infra/firmware/compile-source';
import { exampleProgram } from '@sublet/infra/firmware/examples';
import { repositoryRoot } from '@sublet/infra/system/host';
import { HOST_CALLS } from '@sublet/schemas/host-calls';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { sublet } from '../support/command.ts';

let dir;
beforeAll(async () => {
  dir = await mkdtemp(join(tmpdir(), 'sublet test sdk-'));
});
afterAll(() => rm(dir, { recursive: true, force: true }));

async function source(name, text) {
  await writeFile(join(dir, name), text);
  return join(dir, name);
}

const compile = async (name, text) => compileSource(await source(name, text));

function instantiate(wasm) {
  const logs = [];
  let memory = null;
  const host = {
    yield() {},
    sleep_ms() {},
    time_ms: () => 0n,
    uptime_us: () => 42_000n,
    random: (address, size) => new Uint8Array(memory.buffer, address, size).fill(1),
    // Memory is out of reach while the start function runs.
    log: (address, size) => memory && logs.push(`${Buffer.from(memory.buffer, address, size)}`),
    keep: () => 0,
  };
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(wasm), { sublet: host });
  memory = exports.memory;
  const peakBytes = () => new Uint8Array(memory.buffer).findLastIndex((byte) => byte !== 0) + 1;
  return { ...exports, logs, peakBytes };
}

const USES_ALL_IN_C = `#include "sublet.h"
static char bytes[200];
void run(void) {
  sublet_yield();
  sublet_sleep_ms((uint32_t)(sublet_time_ms() + sublet_uptime_us()));
  sublet_keep(bytes, 8);
  sublet_log_number("Least", INT64_MIN);
  sublet_log_number("None", 0);
  memset(bytes, 'x', 199);
  sublet_log_number(bytes, 1234);
  memcpy(bytes, "abcdef", 7);
  memmove(bytes + 1, bytes, 4);
  sublet_log(bytes);
  sublet_log_number("Order", memcmp("a\\x80", "a\\x01", 2) > 0 && memcmp("ab", "ac", 1) == 0);
  uint64_t squares = 0;
  for (uint64_t i = 0, count = (uint64_t)sublet_uptime_us(); i < count; i++) squares += i * i;
  sublet_log_number("Squares", (int64_t)squares);
  sublet_random(bytes, 4);
}`;

const USES_ALL_IN_ASSEMBLYSCRIPT = `
import { fillRandom, keep, log, sleepMs, timeMs, uptimeUs, yieldTurn } from 'sublet';

class Plain { count: u32 = 0; }
class WithText { text: string = 'text'; }
class Link { constructor(public label: string, public next: Link | null) {} }

export function run(): void {
  yieldTurn();
  sleepMs(u32(timeMs() + uptimeUs()));
  keep(new Plain());
  const bytes = new Uint8Array(300);
  fillRandom(bytes);
  log(\`\${bytes[299]} é \${Math.random() < 1}\`);
  log('x'.repeat(200));
}

export function recurse(): void { const link = new Link('', null); recurse(); log(link.label); }
export function keepText(): void { keep(new WithText()); }
export function readPastTheEnd(): i32 { return [1, 2][2]; }

// A literal is static, though what it comes to hold is on the heap.
const recent: string[] = ['first'];
const byKey = new Map<i32, string>();
let chain: Link | null = null;

export function churn(step: i32): void {
  recent.push(step.toString(16).repeat(1 + (step % 3)));
  if (recent.length > 4) recent.shift();
  byKey.set(step % 3, \`<\${step}>\`);
  chain = new Link(step.toString(), step % 5 ? chain : null);
  const sorted = [step % 7, step % 5, step % 3, step % 2].sort((a, b) => a - b);
  let labels = '';
  let link = chain;
  while (link) { labels += link.label; link = link.next; }
  log(\`\${recent.join()} \${byKey.get(1)} \${sorted.join('')} \${labels}\`);
}`;

describe.concurrent('the SDKs', () => {
  let inC;
  let inAssemblyScript;
  beforeAll(async () => {
    [inC, inAssemblyScript] = await Promise.all([
      compile('all.c', USES_ALL_IN_C),
      compile('all.ts', USES_ALL_IN_ASSEMBLYSCRIPT),
    ]);
  });

  test("declare exactly the device's host calls", async () => {
    const names = [...HOST_CALLS.keys()].sort();
    const declared = async (language, pattern) => {
      const sdk = join(repositoryRoot, 'firmware/sdk', language);
      const files = (await readdir(sdk, { recursive: true })).filter((f) => /\.(h|ts)$/.test(f));
      const texts = await Promise.all(files.map((file) => readFile(join(sdk, file), 'utf8')));
      return [...texts.join().matchAll(pattern)].map(([, name]) => name).sort();
    };
    expect(await declared('c', /SUBLET_HOST_CALL\("(\w+)"\)/g)).toEqual(names);
    expect(await declared('assemblyscript', /@external\('sublet', '(\w+)'/g)).toEqual(names);
    // The validator checks each one's module and signature. The examples use the services' calls.
    const basic = names.filter((name) => HOST_CALLS.get(name).number < 10);
    expect(inspectModule(inC).imports).toEqual(basic);
    expect(inspectModule(inAssemblyScript).imports).toEqual(basic);
  });

  test('C logs any number, and has the functions that a compiler needs', () => {
    const { run, logs } = instantiate(inC);
    run();
    expect(logs).toEqual([
      'Least -9223372036854775808',
      'None 0',
      `${'x'.repeat(115)} 1234`,
      'aabcdf',
      'Order 1',
      `Squares ${(41_999n * 42_000n * 83_999n) / 6n}`,
    ]);
  });

  test('AssemblyScript logs ASCII, and says why it aborts', () => {
    const { run, recurse, keepText, readPastTheEnd, logs } = instantiate(inAssemblyScript);
    run();
    expect(readPastTheEnd).toThrow('unreachable');
    expect(keepText).toThrow('unreachable');
    expect(recurse).toThrow('unreachable');
    expect(logs).toEqual([
      '1 ? true',
      'x'.repeat(120),
      expect.stringMatching(/^Index out of range ~lib\/array.ts:\d+$/),
      expect.stringContaining('keep: numbers only'),
      'Out of locals',
    ]);
  });

  test("AssemblyScript's heap keeps what is in use, and does not grow with its garbage", () => {
    const { churn, logs, peakBytes } = instantiate(inAssemblyScript);
    const expected = [];
    let [recent, second, labels] = [['first'], '', ''];
    for (let step = 1; step <= 20_000; step++) {
      churn(step);
      recent = [...recent, step.toString(16).repeat(1 + (step % 3))].slice(-4);
      if (step % 3 === 1) second = `<${step}>`;
      labels = `${step}${step % 5 ? labels : ''}`;
      const sorted = [step % 7, step % 5, step % 3, step % 2].sort().join('');
      expected.push(`${recent.join()} ${second} ${sorted} ${labels}`);
    }
    expect(logs).toEqual(expected);
    expect(peakBytes() - inspectModule(inAssemblyScript).minMemoryBytes).toBeLessThan(2048);
  });
});

const MEBIBYTE = Buffer.alloc(2 ** 20).map((_, index) => index);

describe.each(['c', 'ts'])('the .%s examples', (ending) => {
  test.concurrent.each([
    ['hello', 1000, 'Hello. Milliseconds since power-on: 42'],
    ['average', 1000, `Average in millidegrees: ${20_500 + (0x01010101 % 1001)}`],
    ['checksum', 1, `CRC-32: ${crc32(MEBIBYTE)}`],
    ['control', 1000, 'Degrees: 60'],
    ['crash', 3, 'Share of each sensor: 600'],
  ])('%s works in 2 KiB', async (name, turns, lastLine) => {
    const wasm = await exampleProgram(`${name}.${ending}`);
    const { run, logs, peakBytes } = instantiate(wasm);
    for (let turn = 0; turn < turns; turn++) run();

    expect(logs.at(-1)).toBe(lastLine);
    expect(defaultMemoryBytes(inspectModule(wasm))).toBe(2048);
    expect(peakBytes()).toBeLessThanOrEqual(2048);
  });
});

describe('sublet compile', () => {
  test('writes a module where it was typed, and passes warnings on', async () => {
    await source('-odd name.c', '#include "sublet.h"\nvoid run(void) { int idle; }');
    const command = sublet(['compile', './-odd name.c', '--locals', '3k'], { INIT_CWD: dir });
    expect(await command.ended).toEqual({
      code: 0,
      output: expect.stringMatching(/unused variable 'idle'[^]*at least 3072 bytes of memory/),
    });
    expect(inspectModule(await readFile(join(dir, '-odd name.wasm'))).minMemoryBytes).toBe(3072);
  });

  test("shows the compiler's errors, and the validator's", async () => {
    const refusal = (name, text) =>
      source(name, text).then((file) => sublet(['compile', file], { INIT_CWD: dir }).ended);
    const [mistyped, idle] = await Promise.all([
      refusal('mistyped.ts', 'export function run(): void {\n  missing();\n}'),
      refusal('idle.ts', "export function run(): void { console.log('text'); }"),
    ]);

    expect(mistyped.output).toMatch(/Cannot find name 'missing'[^]*mistyped.ts\(2,3\)/);
    expect(mistyped.output).not.toContain('node_modules');
    expect(idle.output).toContain('imports the function "env.console.log"');
    expect([mistyped.code, idle.code]).toEqual([1, 1]);
    await expect(readFile(join(dir, 'idle.wasm'))).rejects.toThrow('ENOENT');
  });
});
