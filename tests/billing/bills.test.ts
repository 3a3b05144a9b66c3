import { readFileSync } from 'node:fs';
import { readCosts } from '@sublet/api/billing/bills/costs';
import { exact, sum } from '@sublet/api/pricing/rules/exact';
import { monthOf } from '@sublet/schemas/months';
import { sql } from 'kysely';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { addLease } from './lease.ts';

const JUNE = '2026-06-01T00:00:00Z';

let app;
beforeAll(async () => {
  app = await startApp();
});
afterAll(() => app.stop());

const rows = ({ lines }) => lines.map(({ id, quantity, amount }) => [id, quantity, amount]);

/** Opens every line to every day, a small page at a time, and checks each sum on the way. */
async function openFully(path, lines) {
  async function open(whole, query, levels) {
    const items = [];
    let cursor = '';
    do {
      const page = await app.api.get(`${path}${query}&limit=7${cursor && `&cursor=${cursor}`}`);
      items.push(...page.items);
      cursor = page.nextCursor;
    } while (cursor);

    for (const field of ['quantity', 'amount']) {
      expect(sum(items.map((item) => exact(item[field])))).toEqual(exact(whole[field]));
    }
    const [level, ...deeper] = levels;
    if (!level) return items;
    const leaves = [];
    for (const item of items) {
      leaves.push(...(await open(item, `${query}&${level}=${item.key}`, deeper)));
    }
    return leaves;
  }

  const days = {};
  for (const line of lines.filter(({ kind }) => kind === 'usage')) {
    days[line.id] = await open(line, `line=${line.id}`, ['task', 'device']);
  }
  return days;
}

test("the invoice that the billing page works by hand is the product's", async () => {
  const lease = await addLease(app, {
    tenant: 'worked',
    stackBytes: 8192,
    codeBytes: 51_200,
    since: [JUNE, '2026-06-11T00:00:00Z'],
  });
  await app.api.put('/tenants/worked/billing/terms', {
    taxPercent: '21',
    taxNote: null,
    paymentTermsDays: null,
  });
  await lease.run(700_000_000, '2026-06-11T00:00:00Z');
  await lease.run(536_250_000, '2026-07-01T00:00:00Z', { device: 1 });

  const page = readFileSync(new URL('../../docs/billing.md', import.meta.url), 'utf8');
  const table = /## An invoice by hand.*?\n(\|.*?)\n\n/s.exec(page)[1];
  const printed = table
    .split('\n')
    .slice(2)
    .map((row) => row.split('|').map((cell) => cell.trim()));

  const { total } = await lease.finalise('2026-06');
  const { lines, subtotal, tax } = await lease.bill('2026-06');
  expect(printed.map((cells) => [cells[1], cells[4]])).toEqual([
    ...lines.map(({ description, amount }) => [description, amount]),
    ['Subtotal', subtotal],
    ['Tax', tax],
    ['Total', total],
  ]);
});

test('reservations follow the exact time placed, and changes of size', async () => {
  const lease = await addLease(app, {
    tenant: 'grows',
    stackBytes: 1_024_000,
    since: ['2026-06-10T12:00:00Z'],
  });
  await app.api.patch('/tasks/grows-task', { stackBytes: 3_072_000 });
  // Sizes change at the present, so the test moves that moment into June.
  await sql`
    UPDATE task_revisions SET since = '2026-06-25T00:00:00Z'
    WHERE task_id = 'grows-task' AND stack_bytes = 3072000`.execute(app.db);

  // 14.5 days at 1,000 KiB and 6 days at 3,000 KiB, of 30.
  const june = await lease.bill('2026-06');
  expect(rows(june)).toEqual([
    ['stack', '1083.333333', '10.83'],
    ['placement', '0.683333', '0.00'],
  ]);
  expect(june.notes[0]).toContain('banned');
  expect(rows(await lease.bill('2026-07'))[0]).toEqual(['stack', '3000', '30.00']);
  expect(await lease.bill('2026-05')).toMatchObject({ state: 'draft', lines: [], total: '0.00' });
});

test('a tenant that is archived with usage unbilled is billed up to that instant', async () => {
  const since = new Date(Date.now() - 2000);
  const lease = await addLease(app, {
    tenant: 'leaves',
    stackBytes: 1_048_576,
    since: [since.toISOString()],
  });
  await lease.run(1500, new Date().toISOString(), { hours: 1 });
  const { archivedAt } = await app.api.post('/tenants/leaves/archive');

  const month = monthOf(since);
  const muchLater = new Date(Date.now() + 1e10);
  const bill = await lease.bill(month);
  expect(rows(bill).map(([id]) => id)).toEqual(['ticks:standard', 'stack', 'placement']);
  const { tasks } = await readCosts(app.db, 'leaves', month, muchLater);
  expect(tasks).toEqual((await readCosts(app.db, 'leaves', month, new Date(archivedAt))).tasks);
  expect(tasks[0].ticks).toBe('1500');
});

test('lines open down to days that sum to them, through late usage, a void and a reissue', async () => {
  const lease = await addLease(app, {
    tenant: 'late',
    tier: 'deadline',
    stackBytes: 70_001,
    since: [JUNE, JUNE, '2026-06-17T05:06:07Z'],
  });
  await lease.run(333_333_333, '2026-06-12T07:00:00Z');
  await lease.run(100_000_001, '2026-07-03T00:00:00Z', { device: 2 });
  const billPath = (month) => `/tenants/late/bill/breakdown?month=${month}&`;

  const draft = await lease.bill('2026-06');
  const draftDays = await openFully(billPath('2026-06'), draft.lines);
  const june = await lease.finalise('2026-06');
  await lease.run(48_000_000, '2026-06-22T00:00:00Z', { hours: 48, device: 1 });

  const final = await lease.bill('2026-06');
  expect(final).toEqual({
    ...draft,
    state: 'final',
    invoice: { id: june.id, number: june.number },
  });
  expect(await openFully(billPath('2026-06'), final.lines)).toEqual(draftDays);

  const lateDays = [
    { key: '2026-06-20', quantity: '24000000', amount: '0.60' },
    { key: '2026-06-21', quantity: '24000000', amount: '0.60' },
  ];
  const lateId = 'late:2026-06:ticks:deadline';
  const { lines } = await lease.bill('2026-07');
  expect((await openFully(billPath('2026-07'), lines))[lateId]).toEqual(lateDays);
  const july = await lease.finalise('2026-07');
  expect((await openFully(`/invoices/${july.id}/breakdown?`, lines))[lateId]).toEqual(lateDays);

  await app.api.post(`/invoices/${june.id}/void`, { reason: 'Wrong address' });
  const again = await lease.finalise('2026-06');
  expect(again.total).toBe(june.total);
  expect(again.number).not.toBe(june.number);
  const reissued = await openFully(billPath('2026-06'), (await lease.bill('2026-06')).lines);
  expect(reissued['already_billed:2026-06:ticks:deadline'][0]).toMatchObject({
    quantity: '-24000000',
  });
  expect((await lease.bill('2026-08')).lines.filter(({ correction }) => correction)).toEqual([]);
});

describe('for a tenant', () => {
  let lease;
  let own;
  beforeAll(async () => {
    lease = await addLease(app, {
      tenant: 'asks',
      currency: 'USD',
      stackBytes: 307_200,
      since: [JUNE],
    });
    await lease.run(500_000_000, '2026-06-11T00:00:00Z');
    own = app.as(
      (await app.api.post('/tokens', { name: 't', role: 'tenant', tenant: 'asks' })).token,
    );
  });

  test('the forecast carries on last week and the open placements', async () => {
    // On 11 June: 2.00 for ten days of ticks, and 1.00 for ten days of stack.
    expect(
      await readCosts(app.db, 'asks', '2026-06', new Date('2026-06-11T00:00:00Z')),
    ).toMatchObject({
      amount: '3.00',
      forecast: '9.00',
      tasks: [{ reservations: '1.00', tiers: [{ amount: '2.00' }], preemptedTicks: '125000000' }],
    });
  });

  test('a what-if prices real usage on another tier', async () => {
    expect(await own.get('/tenants/asks/what-if?month=2026-06&tier=spot')).toMatchObject({
      currency: 'USD',
      actual: { subtotal: '5.00' },
      alternative: { subtotal: '3.50' },
      difference: '-1.50',
    });
    const refused = await own.send('GET', '/tenants/asks/what-if?month=2026-06&tier=gold');
    expect([refused.status, refused.body.errors[0].field]).toEqual([422, 'tier']);
  });

  test("another's bill, costs and breakdowns do not exist", async () => {
    const other = await addLease(app, { tenant: 'other', stackBytes: 1024, since: [JUNE] });
    const { id } = await other.finalise('2026-06');
    for (const path of [
      '/tenants/other/bill?month=2026-06',
      '/tenants/other/costs?month=2026-06',
      '/tenants/other/what-if',
      '/tenants/other/bill/breakdown?month=2026-06&line=stack',
      `/invoices/${id}/breakdown?line=stack`,
      '/tenants/asks/bill/breakdown?month=2026-06&line=stack&task=other-task',
      '/tenants/asks/bill/breakdown?month=2026-06&line=stack&task=asks-task&device=other-0',
      '/tenants/asks/what-if?tier=spot&task=other-task',
      '/tenants/asks/what-if?plan=default',
    ]) {
      expect([path, (await own.send('GET', path)).status]).toEqual([path, 404]);
    }
  });

  test('revenue keeps its currency apart, and every grouping has the same total', async () => {
    const totals = [];
    for (const groupBy of ['tenant', 'tier', 'fleet']) {
      const { currencies } = await app.api.get(
        `/revenue?from=2026-05&to=2026-06&groupBy=${groupBy}`,
      );
      expect(currencies[1]).toMatchObject({
        currency: 'USD',
        points: ['0.00', '5.00'],
        forecast: null,
      });
      totals.push(currencies[0].total);
    }
    expect(new Set(totals).size).toBe(1);
  });
});
