import { sql } from 'kysely';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { asTenant } from '../support/people.ts';
import { addTenancy } from './fixture.ts';

let app, greedy, january;
beforeAll(async () => {
  app = await startApp();
  const { meters, invoice } = await addTenancy(app, 'acme');
  await meters[0].sign('01-10', 9000);
  january = await invoice('2025-01');
  greedy = await asTenant(app, 'acme');
});
afterAll(() => app.stop());

test("a tenant runs four downloads at once, and takes none of the staff's", async () => {
  const statusFor = async (api) =>
    (await api.send('GET', `/invoices/${january.id}/evidence`)).status;
  let ofTenant, ofStaff;
  await app.db.transaction().execute(async (trx) => {
    // Keeps the downloads from ending.
    await sql`LOCK TABLE invoice_epochs`.execute(trx);
    let refused = 0;
    ofTenant = Array.from({ length: 6 }, async () => {
      const status = await statusFor(greedy);
      if (status === 429) refused++;
      return status;
    });
    await expect.poll(() => refused).toBe(2);

    ofStaff = statusFor(app.api);
    const waiting = sql`
      SELECT FROM pg_locks WHERE NOT granted AND relation = 'invoice_epochs'::regclass
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`;
    await expect.poll(async () => (await waiting.execute(trx)).rows).toHaveLength(5);
  });

  expect((await Promise.all(ofTenant)).sort()).toEqual([200, 200, 200, 200, 429, 429]);
  expect(await ofStaff).toBe(200);
  await expect.poll(() => statusFor(greedy)).toBe(200);
});
