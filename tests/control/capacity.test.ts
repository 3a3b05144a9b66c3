import { afterAll, beforeAll, expect, test } from 'vitest';
import { addTask, readDevice, refusal, statusesOf } from '../fleet/helpers.ts';
import { startApp } from '../support/app.ts';
import { addFleet, addSizedTask, hostsOf } from './placing.ts';

let app;
beforeAll(async () => {
  app = await startApp();
});
afterAll(() => app.stop());

const place = (task, ids) =>
  app.api.send('POST', '/placements/bulk', { action: 'place', task, devices: { ids } });
const setCapacity = (fleet, body) => app.api.send('PATCH', `/fleets/${fleet}/capacity`, body);
const setDeadline = (budget_ms, period_ms) =>
  app.db.updateTable('tiers').set({ budget_ms, period_ms }).where('id', '=', 'deadline').execute();

test('a fleet begins with 64 slots and no memory limit, and refuses impossible figures', async () => {
  const { fleet, devices } = await addFleet(app, 1);
  const huge = await addSizedTask(app, { stackBytes: 2 ** 26, memoryBytes: 2 ** 26 });
  expect((await place(huge, devices)).status).toBe(200);
  expect(await app.api.get(`/fleets/${fleet}/capacity`)).toEqual({
    taskSlots: 64,
    memoryBytes: null,
    openToRequests: false,
    mostSlotsUsed: 1,
    mostMemoryUsedBytes: 2 ** 27,
  });

  expect(await setCapacity(fleet, { taskSlots: 65 })).toMatchObject(refusal(422, 'taskSlots'));
  expect(await setCapacity(fleet, { memoryBytes: -1 })).toMatchObject(refusal(422, 'memoryBytes'));
  expect((await setCapacity('none', { taskSlots: 1 })).status).toBe(404);
});

test('memory fills to the byte, and a refusal gives the numbers and places nothing', async () => {
  const { devices } = await addFleet(app, 4, { memoryBytes: 10_000 });
  await place(await addSizedTask(app, { stackBytes: 1000, memoryBytes: 5000 }), devices.slice(1));

  const task = await addSizedTask(app, { stackBytes: 4001, codeBytes: 50_000 });
  expect((await place(task, devices)).body.detail).toBe(
    `devices: device "${devices[1]}" has 4,000 of 10,000 bytes of memory free, and "${task}" needs 4,001; 2 more devices fail too`,
  );
  expect(await hostsOf(app, task)).toEqual([]);

  await app.api.patch(`/tasks/${task}`, { stackBytes: 4000 });
  expect((await place(task, devices)).status).toBe(200);
  const grown = await app.api.send('PATCH', `/tasks/${task}`, { memoryBytes: 1 });
  expect(grown).toMatchObject(refusal(409, 'memoryBytes'));
  expect((await app.api.get(`/tasks/${task}`)).memoryBytes).toBe(0);
});

test('deadline shares add up exactly', async () => {
  const { devices } = await addFleet(app, 1);
  // Nine ninths make more than one in floating point.
  await setDeadline(100, 900);
  for (let count = 0; count < 9; count += 1) {
    expect((await place(await addSizedTask(app, { tier: 'deadline' }), devices)).status).toBe(200);
  }

  const { task } = await addTask(app);
  await place(task, devices);
  const moved = await app.api.send('PATCH', `/tasks/${task}`, { tier: 'deadline' });
  expect(moved.body.detail).toContain(
    `0% of 100% deadline budget free, and "${task}" needs 11.12%`,
  );
  await setDeadline(100, 1000);
});

test('a deadline task stays out of a fleet that deep-sleeps', async () => {
  const [awake, sleepy] = [await addFleet(app, 1), await addFleet(app, 1)];
  await app.db
    .updateTable('fleets')
    .set({ sleep_ms: 60_000 })
    .where('id', '=', sleepy.fleet)
    .execute();
  const task = await addSizedTask(app, { tier: 'deadline' });
  expect((await place(task, sleepy.devices)).body.detail).toContain('deep-sleeps');

  await place(task, awake.devices);
  const moved = await app.api.send('PATCH', `/devices/${awake.devices[0]}`, {
    fleet: sleepy.fleet,
  });
  expect(moved).toMatchObject(refusal(409, 'fleet'));
  expect((await readDevice(app, awake.devices[0])).fleet).toBe(awake.fleet);
});

test('capacity cannot be lowered, or a device moved, below what is placed', async () => {
  const { fleet, devices } = await addFleet(app, 1);
  await place(await addSizedTask(app, { memoryBytes: 300 }), devices);
  await place(await addSizedTask(app, { memoryBytes: 200 }), devices);

  expect((await setCapacity(fleet, { taskSlots: 2, memoryBytes: 499 })).body.detail).toBe(
    `memoryBytes: device "${devices[0]}" has 499 bytes of memory, and its tasks need 500, which is 1 too much`,
  );
  expect(await setCapacity(fleet, { taskSlots: 1 })).toMatchObject(refusal(409, 'taskSlots'));
  expect((await setCapacity(fleet, { memoryBytes: 500 })).body).toMatchObject({ taskSlots: 64 });

  const small = await addFleet(app, 0, { taskSlots: 1 });
  const move = { action: 'move', fleet: small.fleet, devices: { ids: devices } };
  expect(await app.api.send('POST', '/devices/bulk', move)).toMatchObject(refusal(409, 'fleet'));
});

test('of placements that race for the last room, only as many succeed as fit', async () => {
  const { devices } = await addFleet(app, 3, { memoryBytes: 1000 });
  const tasks = await Promise.all([1, 2, 3, 4].map(() => addSizedTask(app, { memoryBytes: 400 })));
  const answers = await Promise.all(tasks.map((task) => place(task, devices)));
  expect(statusesOf(answers)).toEqual([200, 200, 409, 409]);
});

test('a device that moves in while the capacity is lowered cannot slip past it', async () => {
  const task = await addSizedTask(app, { memoryBytes: 400 });
  for (const device of (await addFleet(app, 8)).devices) {
    await place(task, [device]);
    const { fleet } = await addFleet(app, 0);
    const answers = await Promise.all([
      app.api.send('PATCH', `/devices/${device}`, { fleet }),
      setCapacity(fleet, { memoryBytes: 399 }),
    ]);
    expect(statusesOf(answers)).toEqual([200, 409]);
  }
});
