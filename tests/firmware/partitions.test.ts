import { buildVirtualDevice } from '@sublet/infra/firmware/build-linux';
import { exampleProgram } from '@sublet/infra/firmware/examples';
import { fetchFleetPrograms, recordImage } from '@sublet/infra/firmware/fleet-programs';
import { createApiClient } from '@sublet/infra/system/api-client';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { addTasks } from '../metering/fixture.ts';
import { eventually, startRig } from './fixture.ts';
import { assemble } from './sandbox-modules.ts';

let rig;

beforeAll(async () => {
  rig = await startRig({});
});
afterAll(() => rig.stop());

/** Starts `inner` in all of its memory but the first KiB, and goes on with `body`. */
function parentOfInner(rights, body) {
  return assemble(`(module
    (import "sublet" "child_start" (func $start (param i32 i32 i32 i32 i32 i32) (result i32)))
    (import "sublet" "child_run" (func $run (param i32 i32) (result i32)))
    (import "sublet" "memory_bytes" (func $size (result i32)))
    (import "sublet" "sleep_ms" (func $sleep_ms (param i32)))
    (import "sublet" "log" (func $log (param i32 i32)))
    (memory 1)
    (data (i32.const 0) "inner${rights}")
    (data (i32.const 64) "out of time")
    (func (export "run") (local $child i32)
      (local.set $child (call $start (i32.const 0) (i32.const 5)
        (i32.const 5) (i32.const ${rights.length})
        (i32.const 1024) (i32.sub (call $size) (i32.const 1024))))
      ${body}))`);
}

const outer = parentOfInner(
  'children files',
  `(loop
    (if (i32.eq (call $run (local.get $child) (i32.const 20000)) (i32.const 4))
      (then (call $log (i32.const 64) (i32.const 11))))
    (call $sleep_ms (i32.const 100))
    (br 0))`,
);
/** The second of these may have no children, and so comes to the endless loop. */
const inner = parentOfInner(
  'files',
  '(drop (call $run (local.get $child) (i32.const -1))) (loop (br 0))',
);

async function approve(task, wasm, query) {
  const { id } = await rig.app.api.post(`/tasks/${task}/programs?${query}`, Buffer.from(wasm));
  await rig.app.api.post(`/programs/${id}/approve`);
  return id;
}

/** Builds what the server says belongs in the image of a fleet that has these tasks. */
async function buildImageFor(tasks) {
  const api = createApiClient({ url: rig.app.url(), token: rig.app.token });
  await api.post('/fleets', { id: 'model', name: 'Model' });
  for (const task of tasks) await api.post('/standing-placements', { task, fleet: 'model' });
  const programs = await fetchFleetPrograms(api, 'model');
  const build = { programs, sanitize: true, version: 'test-2', outFile: rig.image.file };
  await recordImage(api, 'model', await buildVirtualDevice(build));
}

test('uploaded children run on a device, which reports their tree', async () => {
  const tasks = ['in-c', 'in-ts', 'nest'];
  await addTasks(rig.app, ...tasks);
  for (const ending of ['c', 'ts']) {
    await approve(`in-${ending}`, await exampleProgram(`supervisor.${ending}`), '');
    await approve(`in-${ending}`, await exampleProgram(`worker.${ending}`), 'child=worker');
  }
  await approve('nest', outer, 'memoryBytes=4096');
  const innerId = await approve('nest', inner, 'child=inner&copies=2');
  await buildImageFor(tasks);
  const device = await rig.addDevice('nested', tasks);
  const state = () => rig.app.api.get('/devices/nested/state');

  await eventually(() => {
    for (const task of ['in-c', 'in-ts']) {
      const results = device.logOf(task).join();
      expect(results).toContain('Each gets 600,The worker failed with 18,Each gets 200');
    }
    expect(device.logOf('nest').length).toBeGreaterThan(2);
  });

  const nest = await eventually(async () => {
    const rows = (await state()).services.partitions.filter(({ task }) => task === 'nest');
    expect(rows[2].cpuUs).toBeGreaterThan(0);
    return rows;
  });
  expect(nest).toMatchObject([
    { name: null, depth: 0, memoryBytes: 4096 },
    { name: 'inner', depth: 1, memoryBytes: 3072, rights: ['files', 'children'] },
    { name: 'inner', depth: 2, memoryBytes: 2048, rights: ['files'] },
  ]);
  expect(nest[1].cpuUs).toBeGreaterThanOrEqual(nest[2].cpuUs);
  expect(device.ticksOf('nest')).toBeGreaterThanOrEqual(Math.floor(nest[1].cpuUs / 1000));
  expect(await state()).toMatchObject({
    banned: [],
    services: { names: expect.arrayContaining(['partitions']) },
  });
  expect(await rig.app.api.get(`/programs/${innerId}`)).toMatchObject({ state: 'running' });

  await rig.app.api.post(`/programs/${innerId}/revoke`, { reason: 'It never ends' });
  await eventually(async () => {
    const rows = (await state()).services.partitions.filter(({ task }) => task === 'nest');
    expect(rows).toHaveLength(1);
  });
  expect(device.failures).toEqual([]);
});
