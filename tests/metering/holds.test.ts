import { afterAll, beforeAll, expect, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { addDevice, addTasks, countedTicks, report } from './fixture.ts';

let app;
beforeAll(async () => {
  app = await startApp();
  await addTasks(app, 'air', 'noise');
});
afterAll(() => app.stop());

const holdsOn = async (id) => (await app.api.get(`/holds?device=${id}`)).items;
const review = (body) => app.api.post('/holds/review', body);

test('a hold keeps its id as reports replace it, and ten reviewers at once bill it once', async () => {
  const device = await addDevice(app, 'raced', ['noise']);
  await device.report(report(1, 60_000, { air: 300, noise: 50 }));
  const [{ id }] = await holdsOn('raced');
  await device.report(report(2, 120_000, { air: 700, noise: 80 }));
  expect(await holdsOn('raced')).toMatchObject([
    { id, cause: 'not_placed', tenant: 'air-co', heldTicks: '700', cannotAccept: null },
  ]);
  expect(await countedTicks(app, 'device=raced')).toBe(80);

  const results = await Promise.all(
    Array.from({ length: 10 }, () => review({ decision: 'accept', ids: [id] })),
  );
  expect(results.filter(({ reviewed }) => reviewed === 1)).toHaveLength(1);
  expect(results.flatMap(({ skipped }) => skipped)).toHaveLength(9);

  await device.report(report(3, 180_000, { air: 700, noise: 80 }));
  expect(await countedTicks(app, 'device=raced&task=air')).toBe(700);
  expect(await holdsOn('raced')).toEqual([]);
});

test('a hold that has jumped since it was seen is not accepted under its old id', async () => {
  const device = await addDevice(app, 'jumps', []);
  await device.report(report(1, 60_000, { air: 300 }));
  const [{ id }] = await holdsOn('jumps');
  await device.report(report(2, 120_000, { air: 900_000_000 }));

  expect(await review({ decision: 'accept', ids: [id] })).toMatchObject({ reviewed: 0 });
  expect(await holdsOn('jumps')).toMatchObject([{ heldTicks: '900000000' }]);
});

test('discarded ticks are never billed, and later ones are', async () => {
  const device = await addDevice(app, 'boasts', ['air']);
  await device.report(report(1, 60_000, { air: 5_000_000 }));
  const result = await review({ decision: 'discard', cause: 'exceeds_span', device: 'boasts' });
  expect(result).toEqual({ reviewed: 1, ticks: '5000000', skipped: [], more: false });

  await device.report(report(2, 120_000, { air: 5_000_040 }));
  expect(await countedTicks(app, 'device=boasts')).toBe(40);
});

test('a backdated placement lets the next report clear the hold', async () => {
  const device = await addDevice(app, 'early', []);
  await device.report(report(1, 60_000, { air: 300 }));
  await app.api.post('/placements', {
    task: 'air',
    device: 'early',
    since: '2025-01-01T00:00:00Z',
  });
  await device.report(report(2, 120_000, { air: 300 }));
  expect(await holdsOn('early')).toEqual([]);
  expect(await countedTicks(app, 'device=early')).toBe(300);
});

test('a tier is counted once the task has been given it', async () => {
  const device = await addDevice(app, 'climbs', ['noise']);
  const tasks = [{ task: 'noise', tier: 'priority', ticks: 90 }];
  await device.report(report(1, 60_000, {}, { tasks }));
  expect(await holdsOn('climbs')).toMatchObject([{ cause: 'tier_not_given' }]);

  await app.api.patch('/tasks/noise', { tier: 'priority' });
  await device.report(report(2, 120_000, {}, { tasks }));
  expect(await countedTicks(app, 'device=climbs&tier=priority')).toBe(90);
});

test('what cannot be billed is skipped with its reason, and can be discarded', async () => {
  const device = await addDevice(app, 'odd', ['air']);
  await device.report(report(1, 60_000, { air: 90, ghost: 5 }));
  await device.report(report(2, 120_000, { air: 10, ghost: 5 }));
  expect((await app.api.get('/holds/summary?device=odd')).causes).toEqual([
    { cause: 'counter_fell', holds: 1, devices: 1, heldTicks: '0' },
    { cause: 'not_placed', holds: 1, devices: 1, heldTicks: '5' },
  ]);

  const ids = (await holdsOn('odd')).map(({ id }) => id);
  const { reviewed, skipped } = await review({ decision: 'accept', ids });
  expect(reviewed).toBe(0);
  expect(skipped.map(({ reason }) => reason)).toEqual([
    'A counter that fell can only be dismissed.',
    'No task has this id, so there is no tenant to bill.',
  ]);
  expect(await review({ decision: 'discard', ids })).toMatchObject({ reviewed: 2 });
  expect(await countedTicks(app, 'device=odd')).toBe(90);
});

test('ticks after an unheard removal are written off, not held', async () => {
  const device = await addDevice(app, 'deaf', ['air']);
  await device.report(report(1, 1000, { air: 100 }, { desiredVersion: 1 }));
  await app.api.post('/placements/bulk', {
    action: 'remove',
    task: 'air',
    devices: { ids: ['deaf'] },
  });

  const time = Date.now() + 120_000;
  await device.report(report(2, 61_000, { air: 600 }, { desiredVersion: 1, time }));
  expect(await countedTicks(app, 'device=deaf')).toBe(100);
  expect(await holdsOn('deaf')).toEqual([]);
  expect((await app.api.get('/devices/deaf/state')).writtenOff).toMatchObject([{ ticks: '500' }]);
});

test('a review must say which holds', async () => {
  const { status, body } = await app.api.send('POST', '/holds/review', { decision: 'discard' });
  expect([status, body.errors[0].field]).toEqual([422, 'ids']);
});
