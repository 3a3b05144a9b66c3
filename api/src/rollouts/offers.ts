import { sql } from 'kysely';
import { lockDevices, raiseDesiredVersions } from '../fleet/devices/locks.ts';
import type { Database } from '../platform/database.ts';
import { announce } from '../platform/live.ts';
import { isAnyOf } from '../platform/queries.ts';

/** A transaction that holds the lock on all rollouts. */
export interface Work {
  db: Database;
  now: Date;
  /** Who is acting, or null for the server. */
  actor: string | null;
  /** The devices whose offers may no longer agree with their parts. */
  reoffer: Set<string>;
}

/**
 * Makes `update_offers` agree with these devices' parts. An offer's attempt is the desired version
 * that announces it, so a restored backup cannot repeat one that a device has already tried.
 */
async function settleOffers(db: Database, ids: string[]): Promise<void> {
  const { rows } = await sql<{ id: string; isNew: boolean }>`
    SELECT id, coalesce(state = 'offered' AND part.attempt IS NULL, false) AS "isNew"
    FROM unnest(${ids}::text[]) AS touched (id)
    LEFT JOIN update_offers AS offer ON offer.device_id = id
    LEFT JOIN rollout_devices AS part ON part.device_id = id AND is_followed
      AND state IN ('offered', 'downloading', 'installing')
    WHERE state = 'offered' AND part.attempt IS NULL
      OR offer.attempt IS NOT NULL AND offer.attempt IS DISTINCT FROM part.attempt`.execute(db);
  if (rows.length === 0) return;

  const changed = rows.map(({ id }) => id);
  const offered = rows.filter(({ isNew }) => isNew).map(({ id }) => id);
  await lockDevices(db, changed);
  await raiseDesiredVersions(db, changed);
  await db.deleteFrom('update_offers').where(isAnyOf('device_id', changed)).execute();
  await sql`
    WITH numbered AS (
      UPDATE rollout_devices SET attempt = desired_version FROM devices
      WHERE ${isAnyOf('device_id', offered)} AND is_followed AND devices.id = device_id
      RETURNING device_id, release_id, attempt
    )
    INSERT INTO update_offers (device_id, release_id, attempt) SELECT * FROM numbered`.execute(db);
  await announce(db, ['devices']);
}

/**
 * Every change to a rollout goes through here, inside a transaction. Its lock comes before those of
 * fleets and devices, and devices are locked once, at the end, so that they are locked in order.
 */
export async function changeRollouts<Result>(
  start: Omit<Work, 'reoffer'>,
  change: (work: Work) => Promise<Result>,
): Promise<Result> {
  // Compiling these queries takes far longer than running them.
  await sql`
    SELECT pg_advisory_xact_lock(hashtext('sublet:rollouts')), set_config('jit', 'off', true)
  `.execute(start.db);
  const work = { ...start, reoffer: new Set<string>() };
  const result = await change(work);
  if (work.reoffer.size > 0) await settleOffers(work.db, [...work.reoffer]);
  return result;
}

export function reoffer(work: Work, rows: { device_id: string }[]): void {
  for (const { device_id } of rows) work.reoffer.add(device_id);
}
