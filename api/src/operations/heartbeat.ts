import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import type pg from 'pg';
import type { Ingest } from '../metering/ingest/ingest.ts';
import type { Config } from '../platform/config.ts';

/** The write by which a process says that it runs. */
export function heartbeatOf({ roles }: Config, ingest: Ingest | undefined) {
  const identity = [randomUUID(), hostname(), roles, new Date()];
  return (session: pg.Client) =>
    session.query(
      `INSERT INTO processes (id, host, roles, started_at, ingest_lag_seconds)
      VALUES ($1, $2, $3, $4, $5)
      ON CONFLICT (id) DO UPDATE SET seen_at = now(), ingest_lag_seconds = $5`,
      [...identity, ingest?.stats().lagSeconds],
    );
}
