import { foldJournals } from '@sublet/api/metering/store/rollups';
import { openDatabase } from '@sublet/api/platform/database';
import { migrationNames, readMigration } from '@sublet/api/platform/migrate';
import { queryOnce } from '@sublet/infra/stack/database';
import { sql } from 'kysely';
import { expect, onTestFinished, test } from 'vitest';
import { newDatabase } from '../support/databases.ts';
import { expectEpochsToSumToDevices } from './by-epoch.ts';

const MIGRATION = '0031-receipts';

/** As the version before that migration writes it. */
const journalled = (hour, ticks) => `
  INSERT INTO usage_journal (hour, device_id, fleet_id, task_id, tier_id, ticks)
  VALUES ('${hour}', 'old', 'default', 'air', 'standard', ${ticks});`;

test('earlier usage gets the empty epoch once, whether folded, journalled or archived', async () => {
  const url = await newDatabase();
  const name = new URL(url).pathname.slice(1);
  // Months are UTC's, whatever the server's zone.
  await queryOnce(url, `ALTER DATABASE ${name} SET timezone = 'Pacific/Auckland'`);
  const db = openDatabase(url);
  onTestFinished(() => db.destroy());
  const run = (statements) => sql.raw(statements).execute(db);
  const earlier = (await migrationNames()).filter((other) => other < MIGRATION);
  await run((await Promise.all(earlier.map(readMigration))).join(';'));

  await run(`
    INSERT INTO usage_archived VALUES ('2025-01-01', 'air', 'standard', 'old', '{3,3,9}', '{1,2,4}');
    ${journalled('2025-01-31T23:00Z', 10)} ${journalled('2025-02-01T00:00Z', 20)}`);
  await foldJournals(db);
  await run(`${journalled('2025-01-31T23:00Z', 100)} ${journalled('2025-02-10T05:00Z', 200)}`);
  await run(await readMigration(MIGRATION));
  await expectEpochsToSumToDevices(db);

  // A process that has yet to be upgraded.
  await run(journalled('2025-01-31T23:00Z', 1000));
  await expectEpochsToSumToDevices(db);
  await foldJournals(db);
  const { rows } = await run('SELECT month::text, epoch, ticks FROM usage_by_epoch ORDER BY 1');
  expect(rows).toEqual([
    { month: '2025-01-01', epoch: '', ticks: '1117' },
    { month: '2025-02-01', epoch: '', ticks: '220' },
  ]);
});
