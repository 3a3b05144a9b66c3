import { openDatabase } from '@sublet/api/platform/database';
import { migrate } from '@sublet/api/platform/migrate';
import { sql } from 'kysely';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { newDatabase } from '../support/databases.ts';

let app;
beforeAll(async () => {
  app = await startApp();
});
afterAll(() => app.stop());

test('a database from a newer Sublet is refused', async () => {
  await migrate(app.db);
  await sql`INSERT INTO kysely_migration VALUES ('9999-future', '2099-01-01')`.execute(app.db);
  await expect(migrate(app.db)).rejects.toThrow('written by a newer Sublet');
});

// Another process does this when it sets up the job queue, and when it drops old chunks.
test('a start is not disturbed by tables that come and go meanwhile', async () => {
  const db = openDatabase(await newDatabase());
  onTestFinished(() => db.destroy());
  await migrate(db);

  const finished = new AbortController();
  async function makeAndDropTables() {
    for (let number = 1; !finished.signal.aborted; number++) {
      const [made, dropped] = [number, number - 1].map((n) => sql.id(`passing_${n}`));
      await sql`CREATE TABLE ${made} (id int); DROP TABLE IF EXISTS ${dropped}`.execute(db);
    }
  }
  const otherProcess = makeAndDropTables();
  try {
    for (let start = 0; start < 10; start++) await expect(migrate(db)).resolves.toBeUndefined();
  } finally {
    finished.abort();
    await otherProcess;
  }
});
