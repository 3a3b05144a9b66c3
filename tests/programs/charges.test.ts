import { monthOf } from '@sublet/schemas/months';
import { sql } from 'kysely';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { addTasks } from '../metering/fixture.ts';
import { startApp } from '../support/app.ts';
import { addHost, approved, decide, taskOnHost } from './fixture.ts';

let app;

beforeAll(async () => {
  app = await startApp();
});
afterAll(() => app.stop());

async function waitsOf(task) {
  const { rows } = await sql`
      SELECT wait.until IS NULL AS open FROM program_waits AS wait
      JOIN placements ON id = placement_id WHERE task_id = ${task} ORDER BY wait.since`.execute(
    app.db,
  );
  return rows.map(({ open }) => (open ? 'open' : 'ended'));
}

async function quantities(task, month) {
  const { lines } = await app.api.get(`/tenants/${task}-co/bill?month=${month}`);
  return Object.fromEntries(lines.map(({ id, quantity }) => [id, quantity]));
}

test('bytes are charged from when a device reports the program', async () => {
  await addTasks(app, 'late');
  const program = await approved(app, 'late', 'stackBytes=30720&memoryBytes=61440');
  const host = await addHost(app, 'late-0', 'late');
  await addHost(app, 'late-1', 'late');
  await host.runs(program);
  await expect.poll(async () => (await waitsOf('late')).sort()).toEqual(['ended', 'open']);

  // All this happened at the present, so the test moves it into June.
  await sql`UPDATE task_revisions SET since = '2026-05-01T00:00Z' WHERE task_id = 'late'`.execute(
    app.db,
  );
  await sql`
      UPDATE program_waits AS wait SET until = '2026-06-21T00:00Z' FROM placements
      WHERE id = placement_id AND device_id = 'late-0'`.execute(app.db);

  expect(await quantities('late', '2026-05')).toEqual({ placement: '2' });
  // One device, for 10 days of 30.
  expect(await quantities('late', '2026-06')).toMatchObject({
    stack: '10',
    memory: '20',
    placement: '2',
  });
  const june = '/tenants/late-co/bill?month=2026-06';
  expect((await app.api.get(june)).notes.at(-1)).toContain('that applied to late.');
  const stack = `${june.replace('?', '/breakdown?')}&line=stack&task=late`;
  expect((await app.api.get(stack)).items).toMatchObject([{ key: 'late-0', quantity: '10' }]);
  expect((await app.api.get(`${stack}&device=late-0`)).count).toBe(10);
});

test('a first approval leaves the past as it was, and stops the meters', async () => {
  await taskOnHost(app, 'stated');
  await app.api.patch('/tasks/stated', { stackBytes: 10_240 });
  await sql`UPDATE task_revisions SET since = '2026-01-01T00:00Z' WHERE task_id = 'stated'`.execute(
    app.db,
  );
  const june = () => app.api.get('/tenants/stated-co/bill?month=2026-06');
  const before = await june();

  const { decidedAt } = await approved(app, 'stated', 'memoryBytes=67108864');
  expect(await june()).toEqual(before);
  expect(before.lines[0]).toMatchObject({ id: 'stack', quantity: '10' });
  expect(await quantities('stated', monthOf(new Date(decidedAt)))).not.toHaveProperty('memory');
});

test('the meters stop again when a device loses the program, or it is revoked', async () => {
  const host = await taskOnHost(app, 'lost');
  const program = await approved(app, 'lost');
  await host.runs(program);
  await host.runs(program);
  await expect.poll(() => waitsOf('lost')).toEqual(['ended']);
  await host.says(program.id, 'no_memory');
  await expect.poll(() => waitsOf('lost')).toEqual(['ended', 'open']);
  await host.runs(program);
  await expect.poll(() => waitsOf('lost')).toEqual(['ended', 'ended']);

  await approved(app, 'lost');
  expect(await waitsOf('lost')).toEqual(['ended', 'ended']);
  await decide(app, program, 'revoke', { reason: 'It crashes' });
  expect(await waitsOf('lost')).toEqual(['ended', 'ended', 'open']);
});
