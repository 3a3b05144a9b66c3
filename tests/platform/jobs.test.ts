import { enqueue, taskFor } from '@sublet/api/platform/jobs/queue';
import { startJobRunner } from '@sublet/api/platform/jobs/runner';
import { sql } from 'kysely';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { startApp } from '../support/app.ts';

// Vitest fails the run on a rejection that nothing handles, as Node would end the process.
test("the queue carries on when a job's end cannot be recorded", async () => {
  const app = await startApp({ SUBLET_ROLES: 'http' });
  const job = { name: 'note', payload: z.string() };
  const done = [];
  const warnings = [];
  const log = pino({ level: 'warn' }, { write: (line) => warnings.push(line) });
  const tasks = [taskFor(job, async (word) => done.push(word))];
  const runner = startJobRunner({ config: app.config, db: app.db, log }, tasks);
  onTestFinished(() => runner.stop().then(() => app.stop()));

  await sql`
    CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
    CREATE TRIGGER fail BEFORE DELETE ON graphile_worker._private_jobs
      FOR EACH ROW EXECUTE FUNCTION fail()`.execute(app.db);
  await enqueue(app.db, job, 'first');
  await expect.poll(() => warnings.join()).toContain('Failed to complete jobs');

  await sql`DROP FUNCTION fail CASCADE`.execute(app.db);
  await enqueue(app.db, job, 'second');
  await expect.poll(() => done).toContain('second');
});
