import { createPrivateKey } from 'node:crypto';
import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findHostToolchain, findTool } from '@sublet/infra/firmware/toolchain';
import { measureObject } from '@sublet/infra/firmware/translate/object-file';
import { repositoryRoot } from '@sublet/infra/system/host';
import { run } from '@sublet/infra/system/run';
import { progress, rounded } from './measure.ts';

const FIRMWARE_DIR = join(repositoryRoot, 'firmware');
const CORE_FLAGS = ['-std=c11', '-Icore/include', '-Icore/src'];
const PORT_PARTS = ['clock', 'context', 'crypto', 'folder', 'image_hash', 'verify'];

/** By the start of their files' names. */
const SERVICES = {
  secrets: 'secrets',
  sensors: 'sensors',
  messages: 'messages',
  mailboxes: 'mailboxes',
  files: 'files',
  partitions: 'partitions',
  trusted: 'trusted',
  deviceCalls: 'device_calls',
  attestation: 'attestation',
  receipts: 'receipts',
  statements: 'statements',
};

/** Each case of firmware/bench/services.c that has a baseline, and that baseline. */
const BASELINES: [RegExp, string][] = [
  [/^(queued|singleCopy|shared|pointerByCall)/, 'pointer'],
  [/^flashWrite/, 'storeWrite'],
  [/^flashRead/, 'storeRead'],
  [/^macAfresh/, 'macKept'],
  [/^signAfresh/, 'signKept'],
];

async function sourcesIn(dir: string, prefix = ''): Promise<string[]> {
  const names = await readdir(join(FIRMWARE_DIR, dir));
  const sources = names.filter((name) => name.startsWith(prefix) && name.endsWith('.c'));
  return sources.map((name) => join(dir, name));
}

/** Two peers, of which the first has the keys of the protocol's example. */
async function prepareDevice(dir: string): Promise<void> {
  const text = await readFile(join(repositoryRoot, 'schemas/examples/secrets.json'), 'utf8');
  const example = JSON.parse(text) as { deviceKeyPkcs8: string; sealed: string };
  const der = Buffer.from(example.deviceKeyPkcs8, 'base64');
  const key = createPrivateKey({ key: der, format: 'der', type: 'pkcs8' });

  const common = {
    tier: 'standard',
    stackBytes: 65_536,
    memoryBytes: 1024,
    programs: ['00000000000000b1'],
  };
  const grants = ['peer:answerer', 'service:mac', 'service:sign'];
  const tasks = [
    { ...common, task: 'notary', grants, secrets: example.sealed },
    { ...common, task: 'answerer', grants: ['peer:notary'] },
  ];
  await mkdir(join(dir, 'flash'), { recursive: true });
  await writeFile(join(dir, 'flash/desired'), JSON.stringify({ version: 1, tasks }));
  await writeFile(join(dir, 'key.pem'), key.export({ format: 'pem', type: 'pkcs8' }));
}

async function timeCalls(dir: string): Promise<Record<string, number>> {
  progress('Compiling the core and its services');
  const { cc, cflags, ldflags } = await findHostToolchain({ report: progress });
  const sources = [
    ...(await sourcesIn('bench', 'services')),
    ...(await sourcesIn('core/src')),
    ...(await sourcesIn('core/services')),
    ...PORT_PARTS.map((part) => `ports/linux/${part}.c`),
  ];
  const executable = join(dir, 'services');
  const flags = [...CORE_FLAGS, ...cflags, '-O2', '-D_GNU_SOURCE', '-o', executable];
  await run(cc, [...flags, ...sources, ...ldflags], { cwd: FIRMWARE_DIR });

  progress('Timing the calls');
  await prepareDevice(join(dir, 'device'));
  const bestNs = JSON.parse(await run(executable, [join(dir, 'device')])) as Record<string, number>;
  const figures: Record<string, number> = {};
  for (const [name, ns] of Object.entries(bestNs)) {
    figures[`${name}Ns`] = ns;
    const baseline = BASELINES.find(([pattern]) => pattern.test(name))?.[1];
    if (baseline) figures[`${name}Ratio`] = rounded(ns / (bestNs[baseline] ?? NaN), 2);
  }
  return figures;
}

async function measureFlash(dir: string): Promise<Record<string, number>> {
  progress('Compiling each service for rv32imc');
  const cc = await findTool('riscv64-unknown-elf-gcc', { report: progress });
  const host = await findHostToolchain({ report: progress });
  // Only cJSON's header is wanted from this system, so its folders are searched last.
  const cjson = host.cflags.map((flag) => (flag === '-isystem' ? '-idirafter' : flag));
  const target = ['--specs=picolibc.specs', '-march=rv32imc', '-mabi=ilp32', '-Os'];
  const object = join(dir, 'service.o');
  const linking = ['-r', '-nostdlib', '-T/dev/null', '-Wl,--no-gc-sections', '-o', object];

  const figures: Record<string, number> = {};
  for (const [name, prefix] of Object.entries(SERVICES)) {
    const sources = await sourcesIn('core/services', prefix);
    await run(cc, [...target, ...CORE_FLAGS, ...cjson, ...sources, ...linking], {
      cwd: FIRMWARE_DIR,
    });
    figures[`${name}FlashBytes`] = measureObject(await readFile(object)).flashBytes;
  }
  return figures;
}

export async function benchServices(): Promise<Record<string, number>> {
  const dir = await mkdtemp(join(tmpdir(), 'sublet-bench-'));
  try {
    return { ...(await timeCalls(dir)), ...(await measureFlash(dir)) };
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}
