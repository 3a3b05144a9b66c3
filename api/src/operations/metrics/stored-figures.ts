import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE_MS } from '@sublet/schemas/durations';
import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import type { Services } from '../../platform/services.ts';
import { readJobFigures } from '../jobs.ts';

const FRESH_FOR_MS = 10_000;
const USABLE_FOR_MS = MINUTE_MS;
const SCRAPE_WAITS_MS = 2000;
const STATEMENT_TIMEOUT = '10s';

/** Of each device's last certificate. The index gives them in order, so few rows are read. */
const firstDeviceExpiry = sql<Date | null>`(
  SELECT expires_at FROM device_certificates AS own JOIN devices ON devices.id = device_id
  WHERE revoked_at IS NULL AND archived_at IS NULL AND NOT EXISTS (
    SELECT FROM device_certificates AS later
    WHERE later.device_id = own.device_id AND later.revoked_at IS NULL
      AND later.expires_at > own.expires_at
  )
  ORDER BY expires_at LIMIT 1)`;

async function readFigures(db: Database) {
  await sql`SELECT set_config('statement_timeout', ${STATEMENT_TIMEOUT}, true)`.execute(db);
  const presence = await sql<{ presence: string; count: number }>`
    SELECT presence, count(*)::int FROM device_presence JOIN devices ON devices.id = device_id
    WHERE archived_at IS NULL GROUP BY presence`.execute(db);
  const signed = await sql<{ kind: string; count: number }>`
    SELECT kind, count(*)::int FROM signed_inbox GROUP BY kind`.execute(db);
  const counts = await db
    .selectFrom('retention')
    .select([
      'last_run_at as retentionRanAt',
      sql<number>`(SELECT count(*)::int FROM holds)`.as('holds'),
      sql<number>`(SELECT coalesce(sum(held_ticks), 0)::float8 FROM holds)`.as('heldTicks'),
      sql<number>`(SELECT count(*)::int FROM desired_outbox)`.as('desiredOutbox'),
      firstDeviceExpiry.as('firstDeviceExpiry'),
    ])
    .executeTakeFirstOrThrow();
  return {
    ...counts,
    presence: presence.rows,
    signed: signed.rows,
    jobs: await readJobFigures(db),
  };
}

export type StoredFigures = Awaited<ReturnType<typeof readFigures>>;

/** However many scrapes come, one reading runs at a time, and none of them waits long for it. */
export function cacheStoredFigures({ db, log, health }: Services) {
  let last: { figures: StoredFigures; atMs: number } | undefined;
  let reading: Promise<void> | undefined;
  const isYoungerThan = (ageMs: number) => performance.now() - (last?.atMs ?? -Infinity) < ageMs;

  async function read(): Promise<void> {
    try {
      last = { figures: await db.transaction().execute(readFigures), atMs: performance.now() };
    } catch (error) {
      log.warn({ err: error }, 'The metrics could not be read from the database');
    } finally {
      reading = undefined;
    }
  }

  return async (): Promise<StoredFigures | undefined> => {
    if (!health.hasStarted || ['unreachable', 'not_answering'].includes(health.database)) {
      return undefined;
    }
    if (!isYoungerThan(FRESH_FOR_MS)) {
      reading ??= read();
      await Promise.race([reading, sleep(SCRAPE_WAITS_MS, undefined, { ref: false })]);
    }
    return isYoungerThan(USABLE_FOR_MS) ? last?.figures : undefined;
  };
}
