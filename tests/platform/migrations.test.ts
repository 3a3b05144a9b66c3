import { migrate } from '@sublet/api/platform/migrate';
import { sql } from 'kysely';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startApp } from '../support/app.ts';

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
