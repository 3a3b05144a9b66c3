import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { announce } from '../../platform/live.ts';
import { isAnyOf } from '../../platform/queries.ts';
import type { Work } from '../offers.ts';
import { BASELINE_MS, type Crashes, crashesRose } from '../rules/crashes.ts';

/** A program is new if the release holds it, and the device neither ran nor held it before. */
const isOfNewProgram = sql`
  event.program_id <> ALL (part.previous_programs) AND event.program_id IN (
    SELECT program_id FROM image_programs JOIN releases ON digest = image_digest
    WHERE releases.id = part.release_id
    EXCEPT
    SELECT program_id FROM image_programs WHERE image_digest = part.previous_digest)`;

async function readCrashes(db: Database, ids: string[], now: Date) {
  const { rows } = await sql<Crashes & { id: string }>`
    SELECT part.device_id AS id, counted.*,
      extract(epoch FROM offered_at - greatest(watched_from, enrolled_at))::float8 * 1000
        AS "beforeMs",
      extract(epoch FROM ${now}::timestamptz - booted_at)::float8 * 1000 AS "afterMs"
    FROM rollout_devices AS part JOIN devices ON devices.id = part.device_id,
      LATERAL (SELECT offered_at - ${BASELINE_MS} * interval '1 ms' AS watched_from) AS baseline,
      LATERAL (
        SELECT count(*) FILTER (WHERE at < offered_at)::int AS before,
          count(*) FILTER (WHERE at >= booted_at)::int AS after,
          count(*) FILTER (WHERE at >= offered_at AND ${isOfNewProgram})::int AS "ofNewPrograms"
        FROM device_events AS event
        WHERE event.device_id = part.device_id AND at >= watched_from AND kind = 'crash'
      ) AS counted
    WHERE ${isAnyOf('part.device_id', ids)} AND is_followed AND reason IS NULL`.execute(db);
  return rows;
}

/** Dates the new image's start by the report that showed it, however late this round is. */
export async function noteBoots({ db }: Work, ids: string[]): Promise<void> {
  if (ids.length === 0) return;
  await sql`
    UPDATE rollout_devices AS part
    SET booted_at = (SELECT reported_at FROM device_inventories WHERE device_id = part.device_id)
    WHERE ${isAnyOf('device_id', ids)} AND is_followed`.execute(db);
}

/** Takes updated devices. Those whose tasks now crash more count as failures from here on. */
export async function markCrashing({ db, now }: Work, ids: string[]): Promise<void> {
  if (ids.length === 0) return;
  const crashing = (await readCrashes(db, ids, now)).filter(crashesRose).map(({ id }) => id);
  if (crashing.length === 0) return;
  await db
    .updateTable('rollout_devices')
    .set({ reason: 'crashing' })
    .where(isAnyOf('device_id', crashing))
    .where('is_followed', '=', true)
    .execute();
  await announce(db, ['rollouts']);
}
