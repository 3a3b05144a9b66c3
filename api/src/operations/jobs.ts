import type { System } from '@sublet/schemas/http/system';
import { sql } from 'kysely';
import type { Database } from '../platform/database.ts';

export async function readJobFigures(db: Database): Promise<System['jobs']> {
  const jobs = sql<{ state: string; run_at: Date }>`(
    SELECT run_at, CASE
      WHEN locked_at IS NOT NULL THEN 'running'
      WHEN attempts >= max_attempts THEN 'failed'
      WHEN run_at <= now() THEN 'queued'
      WHEN attempts > 0 THEN 'retrying'
    END AS state
    FROM graphile_worker.jobs)`;
  const count = (state: string) => sql<number>`count(*) FILTER (WHERE state = ${state})::int`;
  const oldest = sql<number>`coalesce(
    extract(epoch FROM now() - min(run_at) FILTER (WHERE state = 'queued')), 0)::float8`;

  return db
    .selectFrom(jobs.as('jobs'))
    .select([
      count('queued').as('queued'),
      count('running').as('running'),
      count('retrying').as('retrying'),
      count('failed').as('failed'),
      oldest.as('oldestQueuedSeconds'),
    ])
    .executeTakeFirstOrThrow();
}
