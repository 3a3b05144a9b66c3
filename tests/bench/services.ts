import { createPrivateKey } from 'node:crypto';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { findHostToolchain } from '@sublet/infra/firmware/toolchain';
import { repositoryRoot } from '@sublet/infra/system/host';
import { run } from '@sublet/infra/system/run';
import { inScratchDir } from '@sublet/infra/system/scratch';
import { CORE_FLAGS, FIRMWARE_DIR, sizeOnRv32, sourcesIn } from './firmware-sources.ts';
import { progress, rounded } from './measure.ts';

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

async function measureFlash(): Promise<Record<string, number>> {
  progress('Compiling each service for rv32imc');
  const figures: Record<string, number> = {};
  for (const [name, prefix] of Object.entries(SERVICES)) {
    const { flashBytes } = await sizeOnRv32(await sourcesIn('core/services', prefix));
    figures[`${name}FlashBytes`] = flashBytes;
  }
  return figures;
}

export async function benchServices(): Promise<Record<string, number>> {
  return { ...(await inScratchDir('bench', timeCalls)), ...(await measureFlash()) };
}
