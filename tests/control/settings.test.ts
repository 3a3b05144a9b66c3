import { HOUR_MS } from '@sublet/schemas/durations';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { addTasks, report } from '../metering/fixture.ts';
import { startApp } from '../support/app.ts';
import { addListeningDevice } from './fixture.ts';
import { NO_NOTICES, noticesTo } from './notices.ts';

let app;
beforeAll(async () => {
  app = await startApp();
});
afterAll(() => app.stop());

/** A fleet of one device, both called `id`. */
async function addFleet(id, tasks) {
  await addTasks(app, ...tasks);
  await app.api.post('/fleets', { id, name: id });
  const device = await addListeningDevice(app, id, tasks);
  await app.api.patch(`/devices/${id}`, { fleet: id });
  const path = `/fleets/${id}/settings`;
  return { device, path, settings: (await app.api.get(path)).settings };
}

test('scheduling reaches only its fleet, and is pending until confirmed', async () => {
  const { device, path, settings } = await addFleet('field', ['soil']);
  const other = await addListeningDevice(app, 'elsewhere', ['soil']);
  const { version } = await other.latest();
  const pendingCount = async () => (await app.api.get(path)).pendingCount;
  await device.confirm();
  expect(await pendingCount()).toBe(0);

  const change = { sleepMs: 30_000, roundsPerWake: 3, reportIntervalMs: 300_000 };
  expect((await app.api.put(path, { ...settings, ...change })).pendingCount).toBe(1);
  expect(await device.latest()).toMatchObject({
    scheduler: { roundsPerWake: 3 },
    sleepMs: 30_000,
    reportIntervalMs: 300_000,
  });
  expect((await other.latest()).version).toBe(version);
  expect(await noticesTo(app, 'soil-co')).toEqual(NO_NOTICES);

  await device.confirm();
  expect(await pendingCount()).toBe(0);
});

test('a power profile is stored without troubling devices', async () => {
  const { device, path, settings } = await addFleet('cells', []);
  const { version } = await device.latest();
  const changed = { ...settings, asleepMa: 0.01, batteryMah: 2500, volts: 3.7 };

  expect((await app.api.put(path, changed)).settings).toEqual(changed);
  expect((await device.latest()).version).toBe(version);
});

test('a switch to round robin is previewed and told to every tenant on the fleet', async () => {
  const { device, path, settings } = await addFleet('roofs', ['quick', 'busy']);
  await device.send(report(1, HOUR_MS, { quick: HOUR_MS / 100, busy: HOUR_MS * 0.7 }));
  const roundRobin = { ...settings, policy: 'round_robin', sliceMs: 1000 };

  const { shares, bills } = await app.api.post(`${path}/preview`, roundRobin);
  expect(shares).toEqual([]);
  expect(bills.map((bill) => [bill.tenant, Math.sign(bill.difference), bill.notified])).toEqual([
    ['busy-co', -1, true],
    ['quick-co', 1, true],
  ]);

  await app.api.put(path, roundRobin);
  expect((await device.latest()).scheduler).toMatchObject({ policy: 'round_robin', sliceMs: 1000 });
  const notices = await noticesTo(app, 'quick-co');
  expect(notices.notes).toEqual([expect.stringContaining('switched to round robin')]);
  expect(notices.mails).toHaveLength(1);
  expect(JSON.stringify(notices)).not.toContain('busy');
});

test('a fleet with a deadline task cannot start to sleep', async () => {
  const { path, settings } = await addFleet('valves', ['valve']);
  await app.api.patch('/tasks/valve', { tier: 'deadline' });

  expect(await app.api.send('PUT', path, { ...settings, sleepMs: 1000 })).toMatchObject({
    status: 409,
    body: { errors: [{ field: 'sleepMs' }] },
  });
  expect((await app.api.get(path)).settings).toEqual(settings);
});

test('bad settings are refused by field, and an unknown fleet is not found', async () => {
  const path = '/fleets/default/settings';
  const { settings } = await app.api.get(path);
  const faults = { sliceMs: 2001, reportIntervalMs: 999, asleepMa: 0, radioMa: 1, batteryMah: 0 };

  for (const [field, value] of Object.entries(faults)) {
    const { body } = await app.api.send('PUT', path, { ...settings, [field]: value });
    expect(body).toMatchObject({ status: 422, errors: [{ field }] });
  }
  expect((await app.api.send('PUT', '/fleets/none/settings', settings)).status).toBe(404);
  expect((await app.api.send('POST', '/fleets/none/settings/preview', settings)).status).toBe(404);
});
