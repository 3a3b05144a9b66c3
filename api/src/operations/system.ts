import type { System } from '@sublet/schemas/http/system';
import { sql } from 'kysely';
import type { Database } from '../platform/database.ts';
import { loadedEdition } from '../platform/timescale.ts';
import { readJobFigures } from './jobs.ts';

const MAX_PROCESSES_LISTED = 100;

export async function readSystem(db: Database, brokerDroppedMessages: number): Promise<System> {
  const processes = await db
    .selectFrom('processes')
    .selectAll()
    .select(sql<boolean>`seen_at > now() - interval '15 seconds'`.as('is_running'))
    .where('seen_at', '>', sql<Date>`now() - interval '1 hour'`)
    .orderBy('is_running', 'desc')
    .orderBy('started_at', 'desc')
    .limit(MAX_PROCESSES_LISTED)
    .execute();
  const database = await db
    .selectNoFrom([
      sql<string>`split_part(current_setting('server_version'), ' ', 1)`.as('version'),
      sql<number>`pg_database_size(current_database())::float8`.as('sizeBytes'),
    ])
    .executeTakeFirstOrThrow();

  const lags = processes.flatMap((row) => (row.is_running ? (row.ingest_lag_seconds ?? []) : []));
  return {
    processes: processes.map((row) => ({
      id: row.id,
      host: row.host,
      roles: row.roles,
      startedAt: row.started_at.toISOString(),
      seenAt: row.seen_at.toISOString(),
      isRunning: row.is_running,
    })),
    database: { ...database, edition: await loadedEdition(db) },
    ingestLagSeconds: lags.length > 0 ? Math.max(...lags) : null,
    brokerDroppedMessages,
    jobs: await readJobFigures(db),
  };
}
