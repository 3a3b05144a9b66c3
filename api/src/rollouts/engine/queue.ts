import { sql } from 'kysely';
import { announce } from '../../platform/live.ts';
import { isAnyOf } from '../../platform/queries.ts';
import { isReachable, targetsById } from '../facts.ts';
import type { Work } from '../offers.ts';
import { stoppedBy } from '../rules/course.ts';
import { whySkip } from '../rules/eligibility.ts';
import { MAX_UNHEARD_OFFERS } from '../rules/progress.ts';
import type { RolloutRow } from '../tables.ts';
import { type Change, readSightings, saveChanges } from './follow.ts';
import { addToTimelines, type Entry } from './timeline.ts';

/**
 * The first queued devices of these waves that could hear an offer now: earlier waves first, and
 * in a wave those that have waited longest for a turn.
 */
export async function findReachable(
  { db, now }: Work,
  rollout: string,
  { from, to, limit }: { from: number; to: number; limit: number },
): Promise<string[]> {
  const { rows } = await sql<{ device_id: string }>`
    SELECT device_id FROM rollout_devices AS part
    WHERE rollout_id = ${rollout} AND state = 'queued' AND wave BETWEEN ${from} AND ${to}
      AND (not_before IS NULL OR not_before <= ${now})
      AND (unheard_offers < ${MAX_UNHEARD_OFFERS}
        OR attempt <= (SELECT reported_version FROM device_states WHERE device_id = part.device_id))
      AND ${isReachable('part.device_id', now)}
    ORDER BY wave, offered_at NULLS FIRST, device_id LIMIT ${limit}`.execute(db);
  return rows.map(({ device_id }) => device_id);
}

/** Offers the update to up to `slots` devices, each judged again as it is now. */
export async function startDevices(work: Work, rollout: RolloutRow, slots: number): Promise<void> {
  const { db, now } = work;
  const ids = await findReachable(work, rollout.id, { from: 0, to: rollout.wave, limit: slots });
  if (ids.length === 0) return;
  const sightings = await readSightings(work, rollout.id, ids);
  const releaseIds = sightings.map(({ releaseId }) => releaseId);
  const releaseOf = await targetsById(db, releaseIds);

  const skipped: Change[] = [];
  const starting: string[] = [];
  const entries: Entry[] = [];
  for (const seen of sightings) {
    const { id } = seen;
    const release = releaseOf(seen.releaseId);
    const reason = whySkip(seen, release, rollout.id);
    // Its confirmation has only just come in, and the next round records that.
    if (reason === 'already_running' && seen.offeredAt !== null) continue;
    if (reason) {
      skipped.push({ id, release, state: 'skipped', reason });
      continue;
    }
    starting.push(id);
    work.reoffer.add(id);
    if (seen.attempt === null) {
      entries.push({ device: id, kind: 'update_offered', message: `Offered ${release.version}.` });
    }
  }

  await saveChanges(work, skipped);
  await sql`
    UPDATE rollout_devices AS part SET state = 'offered', attempt = NULL, offered_at = ${now},
      reason = NULL, progress_at = NULL, not_before = NULL, booted_at = NULL,
      (previous_digest, previous_version) = (
        SELECT image_digest, firmware_version FROM device_inventories
        WHERE device_id = part.device_id),
      previous_programs = ARRAY(
        SELECT program_id FROM reported_programs
        WHERE device_id = part.device_id AND program_id IS NOT NULL AND state <> 'no_program')
    WHERE ${isAnyOf('device_id', starting)} AND is_followed`.execute(db);
  await addToTimelines(work, entries);
  await announce(db, ['rollouts']);
}

/** Takes back the offers that the rollout's state does not allow. A device keeps what it has got. */
export async function stopDevices(work: Work, { id, state }: RolloutRow): Promise<void> {
  if (stoppedBy[state].length === 0) return;
  // Most of a large rollout is queued, and has no offer to take back.
  const { rows } = await sql<{ count: number; offered: string[] }>`
    WITH stopped AS (
      UPDATE rollout_devices
      SET state = ${state === 'aborted' ? 'cancelled' : 'queued'}, reason = NULL, progress_at = NULL
      WHERE rollout_id = ${id} AND ${isAnyOf('state', stoppedBy[state])} RETURNING device_id
    )
    SELECT (SELECT count(*)::int FROM stopped),
      ARRAY(SELECT device_id FROM stopped INTERSECT SELECT device_id FROM update_offers) AS offered
  `.execute(work.db);
  const { count = 0, offered = [] } = rows[0] ?? {};
  for (const device of offered) work.reoffer.add(device);
  if (count > 0) await announce(work.db, ['rollouts']);
}
