/** Invoices made from a database that was changed by hand, or by an earlier version. */
import { foldJournals } from '@sublet/api/metering/store/rollups';
import { readMigration } from '@sublet/api/platform/migrate';
import { sql } from 'kysely';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { untilChecked } from '../support/receipts.ts';
import { addTenancy, blamed, honestTicks, verdictOn } from './fixture.ts';

let app;
beforeAll(async () => {
  app = await startApp();
});
afterAll(() => app.stop());

const run = (statements) => sql.raw(statements).execute(app.db);

const EXTRA = `running_totals('2025-01-05T00:00Z', 777)`;
const inflate = {
  fleet: (task) => `UPDATE usage_by_fleet SET ticks = add_totals(ticks, ${EXTRA})
    WHERE task_id = '${task}' AND day = '2025-01-05'`,
  device: (task) => `UPDATE usage_folded SET ticks = add_totals(ticks, ${EXTRA})
    WHERE task_id = '${task}' AND day = '2025-01-05'`,
  epoch: (task) => `UPDATE usage_by_epoch_folded SET ticks = ticks + 777 WHERE task_id = '${task}'`,
  marks: (task) => `UPDATE epochs SET state = replace(state::text, '9000', '9777')::json
    WHERE state::text LIKE '%${task}%'`,
  invented: (task) => `INSERT INTO usage_by_epoch_folded
    SELECT month, task_id, tier_id, device_id, 'made up', 777, 1
    FROM usage_by_epoch_folded WHERE task_id = '${task}'`,
};

/** The verdict on a month of 9,000 signed ticks, to which those tables had 777 added. */
async function afterInflating(tenant, tables) {
  const { meters, invoice, task } = await addTenancy(app, tenant);
  await meters[0].sign('01-10', 9000);
  await untilChecked(app.db);
  await foldJournals(app.db);
  for (const table of tables) expect((await run(inflate[table](task))).numAffectedRows).toBe(1n);
  return verdictOn(app, await invoice('2025-01'));
}

test.concurrent.each([
  ['a', ['fleet'], ['usage: line ticks:standard']],
  ['b', ['device'], ['usage: usage of task b-task on device b-0']],
  [
    'c',
    ['fleet', 'device'],
    ['usage: line ticks:standard', 'usage: usage of task c-task on device c-0'],
  ],
])('tenant %s: ticks added to %j are in no epoch', async (tenant, tables, items) => {
  const verdict = await afterInflating(tenant, tables);
  expect(blamed(verdict)).toEqual(items);
  expect(verdict.ticks.proven).toBe('9000');
});

test.concurrent('ticks added to every table are more than the device signed for', async () => {
  const verdict = await afterInflating('all', ['fleet', 'device', 'epoch', 'marks']);
  expect(verdict.failures).toEqual([
    {
      check: 'counters',
      item: 'usage of task all-task in tier standard on device all-0, epoch e1',
      message: '9777 ticks are billed here, but the device signed for 9000 in receipt 1.',
    },
  ]);
  expect(verdict.unproven).toMatchObject([{ reason: 'failed', ticks: '9777' }]);
});

test.concurrent('an invented epoch is exactly that many unproven ticks', async () => {
  expect(await afterInflating('invents', ['fleet', 'device', 'invented'])).toMatchObject({
    failureCount: 0,
    ticks: { billed: '9777', proven: '9000', unproven: '777' },
    unproven: [{ reason: 'no_receipt', devices: [{ device: 'invents-0', ticks: '777' }] }],
  });
});

test.concurrent('ticks added after an invoice fail on the one that bills them late', async () => {
  const { meters, invoice, task } = await addTenancy(app, 'later');
  await meters[0].sign('01-10', 9000);
  const january = await invoice('2025-01');
  await foldJournals(app.db);
  for (const table of ['fleet', 'device', 'epoch']) await run(inflate[table](task));

  expect(await honestTicks(app, january)).toEqual([{ proven: 9000 }]);
  expect((await verdictOn(app, await invoice('2025-02'))).failures).toMatchObject([
    { message: expect.stringContaining('777 ticks are billed here, and 9000 were before') },
  ]);
});

test('invoices from before epochs pass, and say what could not be checked', async () => {
  const { meters, invoice, task } = await addTenancy(app, 'old');
  await meters[0].report('01-10', 9000);
  const january = await invoice('2025-01');
  await meters[0].report('01-20', 500);
  const february = await invoice('2025-02');

  await foldJournals(app.db);
  await run(`
    UPDATE usage_by_epoch_folded SET epoch = '', seq = 0 WHERE task_id = '${task}';
    DROP TABLE invoice_epochs;
    ALTER TABLE invoices DROP COLUMN basis;
    ${await readMigration('0033-evidence')}`);
  await meters[0].sign('01-25', 40);
  const march = await invoice('2025-03');

  expect(await honestTicks(app, january, february, march)).toEqual([
    { proven: 0, before_epochs: 9000 },
    { proven: 0, before_epochs: 500 },
    { proven: 40 },
  ]);
  expect((await verdictOn(app, january)).remarks).toEqual([]);
  expect((await verdictOn(app, february)).remarks).toEqual([
    expect.stringContaining('corrections were not priced again'),
  ]);
});
