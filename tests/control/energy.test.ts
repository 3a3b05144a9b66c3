import { readDeviceEnergy } from '@sublet/api/control/energy/read';
import { HOUR_MS } from '@sublet/schemas/durations';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { addDevice, addTasks, report } from '../metering/fixture.ts';
import { startApp } from '../support/app.ts';
import { asTenant } from '../support/people.ts';

let app;
beforeAll(async () => {
  app = await startApp();
  await addTasks(app, 'air', 'noise');
  const { settings } = await app.api.get('/fleets/default/settings');
  const profile = { awakeMa: 50, asleepMa: 10, radioMsPerReport: 0, batteryMah: 1000, volts: 4 };
  await app.api.put('/fleets/default/settings', { ...settings, ...profile });

  const awake = await addDevice(app, 'awake', ['air', 'noise']);
  await awake.report(report(1, HOUR_MS, { air: HOUR_MS / 2, noise: HOUR_MS / 10 }));
  const sleeper = await addDevice(app, 'sleeper', ['air']);
  await sleeper.report(report(1, HOUR_MS, {}, { sleepMs: HOUR_MS * 0.75, wakeCycles: 10 }));
});
afterAll(() => app.stop());

test("a device's battery life follows its last 7 days", async () => {
  expect(await app.api.get('/devices/sleeper/energy')).toEqual({
    batteryMah: 1000,
    observedMs: HOUR_MS,
    averageMa: 20,
    batteryLifeHours: 50,
  });
  const nextWeek = new Date(Date.now() + 8 * 24 * HOUR_MS);
  expect((await readDeviceEnergy(app.db, 'sleeper', nextWeek)).batteryLifeHours).toBeNull();
  expect((await app.api.send('GET', '/devices/none/energy')).status).toBe(404);
});

test("a fleet's energy is shared out, and its shortest life is of a device in service", async () => {
  expect(await app.api.get('/fleets/default/energy')).toMatchObject({
    energyMwh: 280,
    tenants: [
      { tenant: 'air-co', energyMwh: 100, share: 100 / 280 },
      { tenant: 'noise-co', energyMwh: 20 },
    ],
    overhead: { energyMwh: expect.closeTo(160) },
    shortestLife: { device: 'awake', batteryLifeHours: 20 },
  });

  await app.api.post('/devices/awake/archive');
  expect((await app.api.get('/fleets/default/energy')).shortestLife.device).toBe('sleeper');
});

test('a tenant reads only its own figure', async () => {
  const api = await asTenant(app, 'noise-co');

  expect(await api.get('/tenants/noise-co/energy')).toEqual({ energyMwh: 20 });
  expect((await api.send('GET', '/tenants/air-co/energy')).status).toBe(404);
});
