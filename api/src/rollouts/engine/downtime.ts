import { sql } from 'kysely';
import { SESSION_LOCK } from '../../metering/ingest/ingest.ts';
import type { Database } from '../../platform/database.ts';
import type { Work } from '../offers.ts';

/** Longer than any rest between rounds, so that a longer gap means the server was away. */
const MAX_GAP_MS = 15_000;
const NOTE_EVERY_MS = 2000;

/** Whether any process is receiving reports. If none is, a device's silence proves nothing. */
export async function isIngestUp(db: Database): Promise<boolean> {
  const { rows } = await sql`
    SELECT FROM pg_locks JOIN pg_database ON pg_database.oid = database
    WHERE locktype = 'advisory' AND granted AND datname = current_database()
      AND objid::bigint = hashtext(${SESSION_LOCK})::bigint & 4294967295`.execute(db);
  return rows.length > 0;
}

export async function unwatchedMs(db: Database, now: Date): Promise<number> {
  const clock = await db.selectFrom('rollout_clock').select('watched_at').executeTakeFirstOrThrow();
  const gapMs = now.getTime() - clock.watched_at.getTime();
  return gapMs < NOTE_EVERY_MS ? 0 : gapMs;
}

/** Notes that rollouts are being watched, and takes any absence out of timeouts, waits and soaks. */
export async function allowForDowntime({ db, now }: Work): Promise<void> {
  const gapMs = await unwatchedMs(db, now);
  await db.updateTable('rollout_clock').set({ watched_at: now }).execute();
  if (gapMs <= MAX_GAP_MS) return;

  const later = (column: string) => sql<Date>`${sql.ref(column)}
    + least(${gapMs} * interval '1 ms', ${now}::timestamptz - ${sql.ref(column)})`;
  await db
    .updateTable('rollouts')
    .set({ wave_started_at: later('wave_started_at'), soak_started_at: later('soak_started_at') })
    .where('state', '=', 'running')
    .execute();
  await db
    .updateTable('rollout_devices')
    .set({ progress_at: later('progress_at') })
    .where('progress_at', 'is not', null)
    .execute();
}
