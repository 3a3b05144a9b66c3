import { sql } from 'kysely';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startApp } from '../support/app.ts';

let app;
beforeAll(async () => {
  app = await startApp({ SUBLET_ROLES: 'http' });
});
afterAll(() => app.stop());

test("the server gives up a vanished machine's pooled connections, and so their locks", async () => {
  const { rows } = await sql`
    SELECT current_setting('tcp_keepalives_idle')::int + current_setting('tcp_keepalives_count')::int
      * current_setting('tcp_keepalives_interval')::int AS seconds`.execute(app.db);
  expect(rows).toEqual([{ seconds: 30 }]);
});
