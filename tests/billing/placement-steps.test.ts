import {
  periodOf,
  reservedByFleetIn,
  reservedIn,
  sumReserved,
} from '@sublet/api/billing/bills/reservations';
import { mergePlacementSteps } from '@sublet/api/fleet/placements/steps';
import fc from 'fast-check';
import { sql } from 'kysely';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type App, startApp } from '../support/app.ts';

const DEVICES = ['a', 'b', 'c'];
const FLEETS = ['default', 'other'];
const PERIODS = ['2026-01', '2026-02', '2026-03'].map(periodOf);

let app: App;
beforeAll(async () => {
  app = await startApp();
  await app.api.post('/fleets', { id: 'other', name: 'Other' });
  for (const id of DEVICES) await app.api.post('/devices', { id });
});
afterAll(() => app.stop());

// Few distinct instants, so that steps, resizes and months' ends often coincide.
const instant = fc
  .tuple(fc.integer({ min: 11, max: 15 }), fc.constantFrom(1, 2, 15), fc.constantFrom(0, 0, 1, -1))
  .map(([month, day, ms]) => new Date(Date.UTC(2025, month, day) + ms));
const change = fc.record({
  kind: fc.constantFrom('place', 'place', 'end', 'move', 'resize', 'wait', 'delete', 'merge'),
  devices: fc.subarray(DEVICES, { minLength: 1 }),
  fleet: fc.constantFrom(...FLEETS),
  at: instant,
  bytes: fc.integer({ min: 0, max: 2 ** 31 - 1 }),
});

async function apply(task: string, { kind, devices, fleet, at, bytes }): Promise<void> {
  if (kind === 'merge') return mergePlacementSteps(app.db);
  const chosen = sql`task_id = ${task} AND device_id = ANY(${devices})`;
  const statements = {
    place: sql`
      INSERT INTO placements (task_id, device_id, since, added_in_version)
      SELECT ${task}, unnest(${devices}::text[]), ${at}, 1 ON CONFLICT DO NOTHING`,
    end: sql`
      UPDATE placements SET until = greatest(since, ${at}), removed_in_version = 2
      WHERE ${chosen} AND until IS NULL`,
    move: sql`UPDATE devices SET fleet_id = ${fleet} WHERE id = ANY(${devices})`,
    resize: sql`
      INSERT INTO task_revisions (task_id, since, tier_id, stack_bytes, memory_bytes, code_bytes)
      VALUES (${task}, ${at}, 'spot', ${bytes}, 0, 0)`,
    wait: sql`
      INSERT INTO program_waits SELECT id, ${at} FROM placements WHERE ${chosen} ON CONFLICT DO NOTHING`,
    delete: sql`DELETE FROM placements WHERE ${chosen}`,
  };
  await statements[kind].execute(app.db);
}

async function sums(source) {
  const { rows } = await sql`
    SELECT period, fleet_id, ${sumReserved('stack')} AS stack, ${sumReserved('placement')} AS placed
    FROM ${source} GROUP BY 1, 2 HAVING ${sumReserved('placement')} <> 0 ORDER BY 1, 2`.execute(
    app.db,
  );
  return rows;
}

test('the steps give what every placement gives, whatever has happened to them', async () => {
  let runs = 0;
  let runsWithTime = 0;
  const changes = fc.array(change, { minLength: 4, maxLength: 12 });
  await fc.assert(
    fc.asyncProperty(changes, instant, async (history, until) => {
      const id = `run-${runs++}`;
      await app.api.post('/tenants', { id, name: id, currency: 'EUR' });
      await app.api.post('/tasks', { id, tenant: id, tier: 'spot', stackBytes: 4096 });
      for (const one of history) await apply(id, one);

      const expected = await sums(
        sql`${reservedIn(PERIODS, id, until)} JOIN devices ON id = device_id`,
      );
      expect(await sums(reservedByFleetIn(PERIODS, id, until))).toEqual(expected);
      const { items } = await app.api.get(`/placements?task=${id}`);
      expect(await app.api.get(`/tasks/${id}`)).toMatchObject({ deviceCount: items.length });
      if (expected.length > 0) runsWithTime++;
    }),
    { seed: 7, numRuns: 40 },
  );
  expect(runsWithTime).toBeGreaterThan(10);
});

test('merging leaves one row for a month', async () => {
  await app.api.post('/tenants', { id: 'merged', name: 'Merged', currency: 'EUR' });
  await app.api.post('/tasks', { id: 'merged', tenant: 'merged', tier: 'spot' });
  await sql`UPDATE devices SET fleet_id = 'default'`.execute(app.db);
  for (const [n, device] of DEVICES.entries()) {
    await app.api.post('/placements', {
      task: 'merged',
      device,
      since: `2026-02-0${n + 1}T00:00:00Z`,
    });
  }
  await mergePlacementSteps(app.db);
  const { rows } =
    await sql`SELECT placements FROM placement_steps WHERE task_id = 'merged'`.execute(app.db);
  expect(rows).toEqual([{ placements: '3' }]);
});
