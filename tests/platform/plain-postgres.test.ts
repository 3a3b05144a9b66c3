import { foldJournals } from '@sublet/api/metering/store/rollups';
import { sql } from 'kysely';
import { expect, onTestFinished, test } from 'vitest';
import { countedTicks } from '../metering/fixture.ts';
import { addCustomer } from '../pricing/fixture.ts';
import { startApp } from '../support/app.ts';
import { startPlainServer } from '../support/databases.ts';

test('without TimescaleDB a report becomes usage, a bill and an invoice', async () => {
  const app = await startApp({ DATABASE_URL: await startPlainServer() });
  onTestFinished(app.stop);
  const rowsOf = async (query) => (await query.execute(app.db)).rows;
  expect(await rowsOf(sql`SELECT FROM pg_extension WHERE extname = 'timescaledb'`)).toEqual([]);

  const customer = await addCustomer(app, 'acme');
  await customer.run(5_000_000, '2025-01-20T00:00:00Z');
  expect(await countedTicks(app, 'device=acme-0')).toBe(5_000_000);

  await foldJournals(app.db);
  expect(await rowsOf(sql`SELECT FROM usage_journal`)).toEqual([]);
  // The same days again, so that folding adds to rows as well as making them.
  await customer.run(2_000_000, '2025-01-20T00:00:00Z');
  await foldJournals(app.db);
  expect(await countedTicks(app, 'device=acme-0')).toBe(7_000_000);
  expect(await countedTicks(app, 'tenant=acme')).toBe(7_000_000);

  // 100 for the device, 10 for the stack and 1 for each million ticks.
  expect((await customer.bill('2025-01')).total).toBe('117.00');
  const invoice = await customer.invoice('2025-01');
  expect(invoice).toMatchObject({ number: 'INV-000001', total: '117.00' });
  expect(await app.api.get(`${invoice.path}/pdf`)).toMatch(/^%PDF/);

  await app.stopApi();
  await app.startApi();
  expect(await app.api.get(invoice.path)).toMatchObject({ balance: '117.00' });
});
