// The core's own tests are in C, in firmware/core/tests. This builds and runs them under sanitizers.
import { createPrivateKey } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import {
  findCmocka,
  findFuzzingClang,
  findHostToolchain,
  SANITIZER_FLAGS,
  WARNING_FLAGS,
} from '@sublet/infra/firmware/toolchain';
import { repositoryRoot } from '@sublet/infra/system/host';
import { inParallel } from '@sublet/infra/system/in-parallel';
import { run } from '@sublet/infra/system/run';
import { HOST_CALLS } from '@sublet/schemas/host-calls';
import { report } from '@sublet/schemas/mqtt/report';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { expectSignedBy } from './signatures.ts';

const CORE = join(repositoryRoot, 'firmware/core');
const FUZZ_RUNS = Number(process.env.SUBLET_FUZZ_RUNS ?? 4000);

/** The name and key of the device in firmware/core/tests/fake. */
const DEVICE_ID = 'bench-1';
const { deviceKeyPkcs8 } = JSON.parse(
  readFileSync(join(repositoryRoot, 'schemas/examples/secrets.json'), 'utf8'),
);
const DEVICE_KEY = createPrivateKey({
  key: deviceKeyPkcs8,
  encoding: 'base64',
  format: 'der',
  type: 'pkcs8',
});

const filesIn = (dir, ending) =>
  readdirSync(join(CORE, dir))
    .filter((name) => name.endsWith(ending))
    .map((name) => join(CORE, dir, name));

const coreSources = () => [...filesIn('src', '.c'), ...filesIn('services', '.c')];

let dir;
let clang;
let cflags;
let ldflags;
let objects;

async function compile(sources, flags = []) {
  const objectOf = (source) => join(dir, `${basename(source)}${flags.length}.o`);
  await inParallel(sources, 2, async (source) => {
    await run(clang, [...cflags, ...flags, '-c', source, '-o', objectOf(source)]);
  });
  return sources.map(objectOf);
}

async function link(source, inputs) {
  const executable = join(dir, basename(source, '.c'));
  await run(clang, [...cflags, source, ...inputs, ...ldflags, '-o', executable]);
  return executable;
}

beforeAll(async () => {
  dir = await mkdtemp(join(tmpdir(), 'sublet-core-'));
  clang = await findFuzzingClang();
  const libraries = [await findHostToolchain(), await findCmocka()];
  cflags = [...WARNING_FLAGS, ...SANITIZER_FLAGS, '-O1', '-D_GNU_SOURCE', `-I${CORE}/include`];
  cflags.push(`-I${CORE}/src`, ...libraries.flatMap((library) => library.cflags));
  ldflags = libraries.flatMap((library) => library.ldflags);
  objects = {
    core: await compile(coreSources()),
    fakePort: await compile(filesIn('tests/fake', '.c')),
  };
});

afterAll(() => rm(dir, { recursive: true, force: true }));

describe.each(filesIn('tests', '_test.c').map((path) => [basename(path), path]))(
  '%s',
  (_, path) => {
    const cases = readFileSync(path, 'utf8').matchAll(/^static void (\w+)\(\s*void \*\*state\)/gm);
    const reportsFile = () => join(dir, `${basename(path)}.reports`);
    let output;

    beforeAll(async () => {
      const executable = await link(path, [...objects.core, ...objects.fakePort]);
      await writeFile(reportsFile(), '');
      const env = {
        ...process.env,
        CMOCKA_MESSAGE_OUTPUT: 'TAP',
        SUBLET_REPORTS_FILE: reportsFile(),
      };
      output = await run(executable, [], { cwd: repositoryRoot, env });

      // The server drops a malformed advisory part in silence, so parsing must change nothing.
      const lines = (await readFile(reportsFile(), 'utf8')).split('\n').filter(Boolean);
      const reports = lines.map((line) => JSON.parse(line));
      for (const sent of reports) expect(report.parse(sent)).toEqual(sent);

      const signatureCount = expectSignedBy(DEVICE_ID, DEVICE_KEY, reports);
      expect(signatureCount > 0).toBe(readFileSync(path, 'utf8').includes('SIGNED_TEST'));
    });

    test.each([...cases].map(([, name]) => name))('%s', (name) => {
      expect(output).toMatch(new RegExp(`^ok \\d+ - ${name}$`, 'm'));
    });
  },
);

test('desired state survives a fuzzer', async () => {
  const parsing = coreSources().filter((path) => basename(path) !== 'seal.c');
  const executable = await link(join(CORE, 'tests/desired_fuzz.c'), [
    '-fsanitize=fuzzer',
    ...(await compile(parsing, ['-fsanitize=fuzzer-no-link'])),
    ...objects.core.filter((object) => basename(object).startsWith('seal.c')),
    ...objects.fakePort,
  ]);

  const corpus = join(dir, 'corpus');
  await mkdir(corpus);
  const examples = await readFile(join(repositoryRoot, 'schemas/examples/desired.json'), 'utf8');
  for (const [title, example] of Object.entries(JSON.parse(examples).accepted)) {
    await writeFile(join(corpus, title), JSON.stringify(example));
  }

  const options = ['-seed=1', `-runs=${FUZZ_RUNS}`, '-timeout=30', '-verbosity=0'];
  await run(executable, [...options, corpus], { cwd: dir });
  // It keeps each input that reached new code.
  expect(readdirSync(corpus).length).toBeGreaterThan(30);
}, 0);

test("the core's host calls have the numbers that programs are translated with", () => {
  const header = readFileSync(join(CORE, 'include/sublet/calls.h'), 'utf8');
  const inCore = [...header.matchAll(/SUBLET_CALL_(\w+) = (\d+)/g)];
  expect(inCore.map(([, name, number]) => [name.toLowerCase(), Number(number)])).toEqual(
    [...HOST_CALLS].map(([name, { number }]) => [name, number]),
  );
});
