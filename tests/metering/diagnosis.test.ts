import { afterAll, beforeAll, expect, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { addDevice, addTasks, countedTicks, report } from './fixture.ts';

let app;
beforeAll(async () => {
  app = await startApp();
  await addTasks(app, 'air');
});
afterAll(() => app.stop());

const PROGRAM = '0123456789abcdef';
const stateOf = (id) => app.api.get(`/devices/${id}/state`);

function inventory(version, tasks = [{ task: 'air', program: PROGRAM, state: 'ready' }]) {
  return { firmware: { chip: 'esp32s3', version, digest: 'ab'.repeat(32) }, tasks };
}

test('health and inventory stay until a newer live report replaces them', async () => {
  const device = await addDevice(app, 'kept', ['air']);
  expect(await stateOf('kept')).toMatchObject({ health: null, inventory: null });

  const health = { resetReason: 'brown_out', signalDbm: -71, freeHeapBytes: 90_000 };
  await device.report(report(5, 5000, {}, { health, inventory: inventory('1.0') }));
  await device.report(report(6, 6000, {}));
  const stale = { health: { signalDbm: -1 }, inventory: inventory('0.9', []) };
  await device.report(report(4, 4000, {}, stale));
  await device.report(report(9, 9000, {}, { ...stale, epoch: 'earlier', final: true }));
  expect(await stateOf('kept')).toMatchObject({
    health: { ...health, deadlineMisses: null },
    inventory: inventory('1.0'),
  });

  const tasks = [{ task: 'other', program: null, state: 'no_program' }];
  await device.report(report(7, 7000, {}, { inventory: inventory('1.1', tasks) }));
  expect((await stateOf('kept')).inventory).toMatchObject(inventory('1.1', tasks));
});

test('a faulty diagnosis does not cost the report its usage', async () => {
  const device = await addDevice(app, 'faulty', ['air']);
  const twice = [0, 1].map(() => ({ task: 'air', state: 'no_memory' }));
  await device.report(report(1, 1000, { air: 10 }, { health: { signalDbm: 40 }, inventory: 7 }));
  await device.report(report(2, 2000, { air: 20 }, { inventory: inventory('1.0', twice) }));

  expect(await countedTicks(app, 'device=faulty')).toBe(20);
  expect(await stateOf('faulty')).toMatchObject({
    health: null,
    inventory: { tasks: [{ task: 'air', state: 'no_memory' }] },
  });
});

test("a crash's trap and program are in the timeline", async () => {
  const device = await addDevice(app, 'crashing', ['air']);
  const crash = { kind: 'crash', task: 'air', trap: 'out_of_bounds', program: PROGRAM };
  await device.report(report(1, 1000, {}, { events: [{ id: 1, ...crash }] }));

  const { items } = await app.api.get('/devices/crashing/timeline');
  expect(items.filter(({ source }) => source === 'device')).toMatchObject([crash]);
});
