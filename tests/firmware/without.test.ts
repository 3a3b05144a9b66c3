import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildVirtualDevice } from '@sublet/infra/firmware/build-linux';
import { macroWithout, SERVICES } from '@sublet/infra/firmware/services';
import { repositoryRoot } from '@sublet/infra/system/host';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { assemble } from './sandbox-modules.ts';
import { eventually, startRig } from './fixture.ts';

/** Logs "unavailable" if that is what removing a file answers. */
const asker = assemble(`(module
  (import "sublet" "file_remove" (func $remove (param i32 i32) (result i32)))
  (import "sublet" "log" (func $log (param i32 i32)))
  (import "sublet" "sleep_ms" (func $sleep_ms (param i32)))
  (memory (export "memory") 1)
  (data (i32.const 0) "unavailable")
  (func (export "run")
    (if (i32.eq (call $remove (i32.const 0) (i32.const 2)) (i32.const -7))
      (then (call $log (i32.const 0) (i32.const 11))))
    (call $sleep_ms (i32.const 200))))`);

let rig;
let dir;
beforeAll(async () => {
  rig = await startRig({ asker: { wasm: asker } });
  dir = await mkdtemp(join(tmpdir(), 'sublet-without-'));
}, 300_000);
afterAll(async () => {
  await rig?.stop();
  await rm(dir, { recursive: true, force: true });
});

function buildWithout(without) {
  const programs = [{ id: rig.programIds.get('asker'), wasm: asker }];
  const outFile = join(dir, without.join());
  return buildVirtualDevice({ programs, version: '1', outFile, without, sanitize: true });
}

/** By the executable's table of symbols. */
async function servicesIn({ file }) {
  const bytes = await readFile(file);
  return SERVICES.filter((service) => bytes.includes(`sublet_${service}_service\0`));
}

test('an image without any service links, runs its programs, and says so', async () => {
  const image = await buildWithout(SERVICES);
  expect(await servicesIn(rig.image)).toEqual(SERVICES);
  expect(await servicesIn(image)).toEqual([]);

  const device = await rig.addDevice('bare', ['asker'], { flags: { image: image.file } });
  await eventually(() => expect(device.logOf('asker')).toContain('unavailable'));
  await eventually(() => expect(device.inventory().services).toEqual([]));
  expect(device.failures).toEqual([]);
});

test('half of the services link without the other half', async () => {
  for (const half of [0, 1]) {
    const without = SERVICES.filter((_, index) => index % 2 === half);
    const kept = SERVICES.filter((service) => !without.includes(service));
    expect(await servicesIn(await buildWithout(without))).toEqual(kept);
  }
});

test('ESP-IDF has an option for each, and passes it on', async () => {
  const read = (name) =>
    readFile(join(repositoryRoot, 'firmware/ports/esp-idf/sublet', name), 'utf8');
  expect((await read('Kconfig')).match(/SUBLET_WITHOUT_\w+/g)).toEqual(SERVICES.map(macroWithout));
  const lists = (await read('CMakeLists.txt')).replaceAll(/\s+/g, ' ');
  expect(lists).toContain(`(service ${SERVICES.join(' ').toUpperCase()})`);
});
