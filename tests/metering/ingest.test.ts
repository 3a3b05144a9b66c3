import { arrivals, highestTotal, TASKS } from '@sublet/api/metering/rules/history.fixture';
import { foldJournals } from '@sublet/api/metering/store/rollups';
import { HOUR_MS } from '@sublet/schemas/durations';
import fc from 'fast-check';
import { sql } from 'kysely';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { expectEpochsToSumToDevices } from './by-epoch.ts';
import { addDevice, addTasks, ALL_TIME, countedTicks, report } from './fixture.ts';

let app;
beforeAll(async () => {
  app = await startApp({ SUBLET_LOG_LEVEL: 'silent' });
  await addTasks(app, ...TASKS);
});
afterAll(() => app.stop());

const stateOf = (id) => app.api.get(`/devices/${id}/state`);
const holdsOn = async (id) => (await app.api.get(`/holds?device=${id}&limit=1000`)).items;
const presenceOf = async (id) => (await app.api.get(`/devices/${id}`)).presence;

test('the tables by device are hypertables', async () => {
  const { rows } = await sql`
    SELECT hypertable_name AS name FROM timescaledb_information.hypertables ORDER BY 1`.execute(
    app.db,
  );
  expect(rows.map(({ name }) => name)).toEqual(['activity_folded', 'usage_folded']);
});

test("a report's ticks, bans and wake cycles can be read as soon as it is answered", async () => {
  const device = await addDevice(app, 'first', ['air', 'noise']);
  const banned = [{ task: 'noise', cause: 'crash', remainingMs: 240_000 }];
  await device.report(report(1, 60_000, { air: 9000 }, { wakeCycles: 3, sleepMs: 40_000, banned }));

  expect(await countedTicks(app, 'device=first')).toBe(9000);
  expect(await stateOf('first')).toMatchObject({
    presence: 'online',
    banned: [{ task: 'noise', cause: 'crash' }],
    lastReport: { wakeCycles: 3, tasks: [{ task: 'air', ticks: '9000' }] },
  });
  expect(await app.api.get(`/activity?${ALL_TIME}&device=first`)).toMatchObject({
    leasedMs: { total: '9000' },
    idleMs: { total: '11000' },
    sleepMs: { total: '40000' },
    wakeCycles: { total: '3' },
  });
  expect((await app.api.get('/overview')).attention.devicesWithBans).toBe(1);
});

test('an epoch is counted once, however its JSON is spelled', async () => {
  const device = await addDevice(app, 'spelled', ['air']);
  await device.report(report(1, 60_000, { air: 70 }));

  const text = (seq, ticks) => JSON.stringify(report(seq, seq * 60_000, { air: ticks }));
  await device.publish('report', text(2, 80).replace('"e1"', '"\\u00651"'));
  await device.publish('report', text(3, 90).replace('{', '{"extra":{"epoch":"decoy"},'));
  await device.report(report(1, 1000, { air: 1 }, { epoch: 'next' }));
  expect(await countedTicks(app, 'device=spelled')).toBe(91);
});

test('any mix of faults ends with counted plus held equal to what was reported', async () => {
  const startMs = Date.now() - 300 * HOUR_MS;
  const kinds = [
    { clock: 'good', honest: true },
    { clock: 'none', honest: true },
    { clock: 'bad', honest: true },
    { clock: 'good', honest: false },
    { clock: 'bad', honest: false },
  ];
  const fleet = kinds.flatMap((kind, seed) => {
    const histories = fc.sample(arrivals({ startMs, ...kind }), { seed, numRuns: 4 });
    return histories.map((arrived, n) => ({ id: `mix-${seed}-${n}`, arrived, ...kind }));
  });

  await Promise.all(
    fleet.map(async ({ id, arrived }) => {
      const device = await addDevice(app, id, TASKS);
      for (const arrival of arrived) await device.publish('report', arrival.report);
      await device.report(report(1, 1, {}, { epoch: 'barrier' }));
    }),
  );

  let heldInAll = 0;
  for (const { id, arrived, honest, clock } of fleet) {
    const holds = await holdsOn(id);
    if (honest && clock !== 'bad') expect(holds).toEqual([]);
    for (const task of TASKS) {
      const own = holds.filter((hold) => hold.task === task);
      const held = own.reduce((sum, hold) => sum + Number(hold.heldTicks), 0);
      const counted = await countedTicks(app, `device=${id}&task=${task}`);
      expect(counted + held).toBe(highestTotal(arrived, task));
      heldInAll += held;
    }
  }
  expect(heldInAll).toBeGreaterThan(0);

  const before = await countedTicks(app, 'groupBy=tenant');
  const accepted = await app.api.post('/holds/review', {
    decision: 'accept',
    cause: 'exceeds_span',
  });
  await expectEpochsToSumToDevices(app.db);
  await foldJournals(app.db);
  await expectEpochsToSumToDevices(app.db);
  expect(accepted.ticks).toBe(String(heldInAll));
  expect(await countedTicks(app, 'groupBy=tenant')).toBe(before + heldInAll);
  expect(await countedTicks(app, 'groupBy=device')).toBe(before + heldInAll);
});

describe('faults from the field', () => {
  test('a report sent three times is counted once, and answered each time', async () => {
    const device = await addDevice(app, 'resends', ['air']);
    for (let copy = 0; copy < 3; copy++) await device.report(report(1, 60_000, { air: 500 }));
    expect(await countedTicks(app, 'device=resends')).toBe(500);
  });

  test('a report from 1970 is kept, dated at receipt, and flags the clock', async () => {
    const device = await addDevice(app, 'no-sntp', ['air']);
    await device.report(report(1, 60_000, { air: 500 }, { time: 60_000 }));

    const from = new Date(Date.now() - HOUR_MS).toISOString();
    const lately = await app.api.get(`/usage?from=${from}&to=2100-01-01T00:00:00Z&device=no-sntp`);
    expect(lately.total.ticks).toBe('500');
    expect((await stateOf('no-sntp')).clockFlagged).toBe(true);
  });

  test('a total that drops to zero and returns is billed once, and the fall is held', async () => {
    const device = await addDevice(app, 'dips', ['air']);
    for (const [n, ticks] of [1_600_000, 0, 1_600_000].entries()) {
      await device.report(report(n, (n + 1) * HOUR_MS, { air: ticks }));
    }
    expect(await countedTicks(app, 'device=dips')).toBe(1_600_000);
    expect(await holdsOn('dips')).toMatchObject([{ cause: 'counter_fell', heldTicks: '0' }]);
  });

  test("an old connection's will after the new one's birth leaves the device online", async () => {
    const device = await addDevice(app, 'flaps', []);
    await device.report(report(1, 1, {}));
    await device.publish('status', { state: 'online', connection: 'old' });
    await device.publish('status', { state: 'online', connection: 'new' });
    await device.publish('status', { state: 'offline', connection: 'old' });
    await device.report(report(1, 1, {}));
    expect(await presenceOf('flaps')).toBe('online');
  });

  test.each([
    ['sleeper', true, 'sleeping'],
    ['dropper', false, 'offline'],
  ])('after its will fires, a %s is as it said', async (id, sleeping, presence) => {
    const { connect } = await addDevice(app, id, []);
    const payload = JSON.stringify({ state: 'offline', connection: 'c1' });
    const device = await connect({ will: { topic: `sublet/v1/${id}/status`, payload, qos: 1 } });
    await device.publish('status', { state: 'online', connection: 'c1' });
    await device.report(report(1, 1000, {}, { sleeping, nextReportMs: 60_000 }));
    device.client.stream.destroy();

    // An older report changes no presence, and its answer shows that the will has been committed.
    await (await connect()).report(report(0, 0, {}));
    expect(await presenceOf(id)).toBe(presence);
  });

  test('a device that leaves cleanly is offline after its announced time', async () => {
    const device = await addDevice(app, 'leaves', []);
    expect(await presenceOf('leaves')).toBe('never');
    await device.report(report(1, 1000, {}, { nextReportMs: 100 }));
    await device.end();
    expect(await presenceOf('leaves')).toBe('online');
    await expect.poll(() => presenceOf('leaves'), { interval: 500 }).toBe('offline');
  });
});

describe('refusals', () => {
  test('bad messages are counted and sampled, and do not stop those around them', async () => {
    const device = await addDevice(app, 'garbles', ['air']);
    const crowded = Object.fromEntries(Array.from({ length: 65 }, (_, n) => [`t${n}`, 1]));
    await Promise.all([
      device.publish('report', report(1, 60_000, { air: 100 })),
      device.publish('report', Buffer.from([0, 0xff, 0xfe, 0])),
      device.publish('status', { state: 'dozing' }),
      device.publish('report', report(9, 60_000, { air: 9000 }, { pad: 'x'.repeat(65_536) })),
      device.publish('report', report(8, 60_000, crowded)),
      device.report(report(2, 120_000, { air: 250 })),
    ]);

    expect(await countedTicks(app, 'device=garbles')).toBe(250);
    const { refusals } = await stateOf('garbles');
    expect(refusals.toSorted((a, b) => a.count - b.count)).toMatchObject([
      { cause: 'too_large', count: 1, sample: expect.stringContaining('"seq":9') },
      { cause: 'malformed', count: 3, detail: 'tasks: must have at most 64 entries' },
    ]);
  });

  test('a message that the database rejects is refused alone', async () => {
    await sql`ALTER TABLE epochs ADD CHECK (epoch <> 'poison')`.execute(app.db);
    const device = await addDevice(app, 'poisons', ['air']);
    await Promise.all([
      device.publish('report', report(1, 60_000, { air: 100 })),
      device.publish('report', report(1, 60_000, { air: 7 }, { epoch: 'poison' })),
      device.report(report(2, 120_000, { air: 250 })),
    ]);
    expect(await countedTicks(app, 'device=poisons')).toBe(250);
    expect((await stateOf('poisons')).refusals).toMatchObject([{ count: 1 }]);
  });

  test('extreme values are stored', async () => {
    const device = await addDevice(app, 'extreme', ['air']);
    const top = Number.MAX_SAFE_INTEGER;
    await device.report(
      report(
        top,
        top,
        { air: top },
        {
          time: -1e300,
          wakeCycles: top,
          sleepMs: top,
          nextReportMs: top,
          desiredVersion: top,
          banned: [{ task: 'air', remainingMs: top }],
          events: [{ id: top, elapsedMs: 0, message: 'nul \0, half a pair \ud83d' }],
        },
      ),
    );
    expect((await stateOf('extreme')).lastReport.elapsedMs).toBe(top);
    expect(await holdsOn('extreme')).toMatchObject([
      { heldTicks: String(top), cannotAccept: 'No device can have run this long.' },
    ]);
  });
});

test('the timeline holds each event once, whatever its seq, and pages without gaps', async () => {
  const device = await addDevice(app, 'tells', ['air']);
  const crash = { id: 1, kind: 'crash', task: 'air', message: 'division by zero' };
  await device.report(report(5, 50, {}, { events: [crash] }));
  await device.report(report(6, 60, {}, { events: [crash] }));
  await device.report(report(4, 40, {}, { events: [{ id: 'boot', kind: 'boot' }] }));

  const { items } = await app.api.get('/devices/tells/timeline');
  const own = items.filter(({ source }) => source === 'device');
  expect(own.map(({ kind }) => kind).sort()).toEqual(['boot', 'crash']);
  expect(items.filter(({ source }) => source === 'user')).toHaveLength(2);

  const first = await app.api.get('/devices/tells/timeline?limit=2');
  const rest = await app.api.get(`/devices/tells/timeline?cursor=${first.nextCursor}`);
  expect([...first.items, ...rest.items]).toEqual(items);
});
