import { foldJournals } from '@sublet/api/metering/store/rollups';
import { isTaskInScope } from '@sublet/api/platform/queries';
import { HOUR_MS } from '@sublet/schemas/durations';
import { sql } from 'kysely';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { addDevice, addTasks, ALL_TIME, report } from './fixture.ts';

// Ten days of steady use around the change to summer time, at 1,000 and 10 ticks an hour.
const START_MS = Date.parse('2026-03-25T00:00:00Z');
const HOURS = 240;
const AROUND_CHANGE =
  'from=2026-03-27T23:00:00Z&to=2026-03-30T22:00:00Z&interval=day&timeZone=Europe/Brussels';

let app;
beforeAll(async () => {
  app = await startApp();
  await addTasks(app, 'air', 'noise');
  await app.api.patch('/tenants/noise-co', { name: '=1+1' });
  const shared = await addDevice(app, 'shared', ['air', 'noise']);
  const alone = await addDevice(app, 'alone', ['noise']);

  // Folded part of the way through a day, so that queries must join both stores.
  for (const hours of [100, 101, HOURS]) {
    if (hours === HOURS) await foldJournals(app.db);
    const at = { time: START_MS + hours * HOUR_MS };
    await shared.report(
      report(hours, hours * HOUR_MS, { air: hours * 1000, noise: hours * 7 }, at),
    );
    await alone.report(report(hours, hours * HOUR_MS, { noise: hours * 3 }, at));
  }
});
afterAll(() => app.stop());

const usage = (query) => app.api.get(`/usage?${query}`);

test.each(['tenant', 'task', 'tier', 'fleet', 'device'])(
  'by %s, a day across the change has 23 hours, and the points make the total',
  async (groupBy) => {
    const { total, buckets } = await usage(`${AROUND_CHANGE}&groupBy=${groupBy}`);
    expect(total).toEqual({ ticks: '71710', points: ['24240', '23230', '24240'] });
    expect(buckets[2]).toBe('2026-03-29T22:00:00.000Z');
  },
);

test('folding changes no answer', async () => {
  const query = 'from=2026-03-24T00:00:00Z&to=2026-04-06T00:00:00Z&interval=hour&groupBy=device';
  const before = await usage(query);
  await foldJournals(app.db);
  expect(await usage(query)).toEqual(before);
  expect(before.total.points.filter((ticks) => ticks === '1010')).toHaveLength(HOURS);
});

test("a parallel scan of the chunks loses none of a tenant's rows", async () => {
  await foldJournals(app.db);
  const { rows } = await app.db.transaction().execute(async (trx) => {
    await sql`
      SET LOCAL parallel_setup_cost = 0; SET LOCAL parallel_tuple_cost = 0;
      SET LOCAL min_parallel_table_scan_size = 0; SET LOCAL parallel_leader_participation = off;
      SET LOCAL enable_indexscan = off; SET LOCAL enable_bitmapscan = off`.execute(trx);
    return sql`
      SELECT sum(ticks[24]) AS ticks FROM usage_by_device WHERE ${isTaskInScope('noise-co')}
    `.execute(trx);
  });
  expect(rows).toEqual([{ ticks: '2400' }]);
});

test('the largest groups get a series, and the rest are summed', async () => {
  expect(await usage(`${ALL_TIME}&limit=1`)).toMatchObject({
    total: { ticks: '242400' },
    series: [{ key: 'air-co', label: 'air company', ticks: '240000' }],
    others: { groups: 1, ticks: '2400' },
  });
});

test('devices past the limit are summed too, by day and within the filter', async () => {
  expect(await usage(`${AROUND_CHANGE}&groupBy=device&tenant=noise-co&limit=1`)).toMatchObject({
    total: { ticks: '710', points: ['240', '230', '240'] },
    series: [{ key: 'shared', ticks: '497', points: ['168', '161', '168'] }],
    others: { groups: 1, ticks: '213', points: ['72', '69', '72'] },
  });
});

test.each([
  ['tenant=noise-co', '2400'],
  ['task=air', '240000'],
  ['device=ALONE', '720'],
  ['device=shared&tenant=noise-co', '1680'],
  ['tier=spot', '0'],
])('filters by %s', async (filter, ticks) => {
  expect((await usage(`${ALL_TIME}&${filter}`)).total.ticks).toBe(ticks);
});

test('an abbreviated time zone is read as its zone', async () => {
  expect((await usage(`${ALL_TIME}&timeZone=PST`)).timeZone).toBe('America/Los_Angeles');
});

test('a range in the future is empty', async () => {
  const { total } = await usage('from=2099-01-01T00:00:00Z&to=2099-01-01T02:00:00Z');
  expect(total).toEqual({ ticks: '0', points: ['0', '0'] });
});

test('the CSV has the same figures, and a name cannot be a formula', async () => {
  const csv = await app.api.get(`/usage/export?${AROUND_CHANGE}&tenant=noise-co`);
  expect(csv.trimEnd().split('\r\n')).toEqual([
    'from,to,tenant,name,ticks',
    "2026-03-27T23:00:00.000Z,2026-03-28T23:00:00.000Z,noise-co,'=1+1,240",
    "2026-03-28T23:00:00.000Z,2026-03-29T22:00:00.000Z,noise-co,'=1+1,230",
    "2026-03-29T22:00:00.000Z,2026-03-30T22:00:00.000Z,noise-co,'=1+1,240",
  ]);
});

test.each([
  ['to=2026-01-01T00:00:00Z', 'from'],
  ['from=yesterday&to=2026-01-01T00:00:00Z', 'from'],
  [`${ALL_TIME}&timeZone=Mars/Olympus`, 'timeZone'],
  [`${ALL_TIME}&interval=hour`, 'interval'],
])('refuses %s by field', async (query, field) => {
  const { status, headers, body } = await app.api.send('GET', `/usage?${query}`);
  expect([status, body.errors[0].field]).toEqual([422, field]);
  expect(headers.get('content-type')).toContain('application/problem+json');
});

describe('a tenant', () => {
  let tenant;
  beforeAll(async () => {
    const { token } = await app.api.post('/tokens', {
      name: 't',
      role: 'tenant',
      tenant: 'air-co',
    });
    tenant = app.as(token);
  });

  test('sees only its own share of a device', async () => {
    const { total, series } = await tenant.get(`/usage?${ALL_TIME}&device=shared`);
    expect([total.ticks, series.map(({ key }) => key)]).toEqual(['240000', ['air-co']]);
    expect(await tenant.get(`/usage/export?${ALL_TIME}&groupBy=task`)).not.toContain('noise');
  });

  test("sees a device's id, not its name", async () => {
    await app.api.patch('/devices/shared', { name: 'Shared with noise-co' });
    const { series } = await tenant.get(`/usage?${ALL_TIME}&groupBy=device`);
    expect(series.map(({ label }) => label)).toEqual(['shared']);
  });

  test.each(['tenant=noise-co', 'task=noise', 'device=alone'])('finds no %s', async (filter) => {
    for (const path of ['/usage', '/usage/export']) {
      expect((await tenant.send('GET', `${path}?${ALL_TIME}&${filter}`)).status).toBe(404);
    }
  });
});
