import type { SkipReason } from '@sublet/schemas/http/rollouts';
import { type Expression, sql, type SqlBool } from 'kysely';
import { isAnyOf } from '../platform/queries.ts';
import { given } from '../platform/rows.ts';
import { reoffer, type Work } from './offers.ts';
import type { DeviceFacts, Target } from './rules/eligibility.ts';

const DEVICES_PER_STATEMENT = 10_000;

export interface Member {
  device: DeviceFacts;
  release: Target | undefined;
  skip: SkipReason | undefined;
}

/** Ends these devices' parts, which takes their offers away. A result that is in stays. */
export async function releaseParts(work: Work, which: Expression<SqlBool>, reason: SkipReason) {
  const isOpen = sql`state IN ('queued', 'offered', 'downloading', 'installing')`;
  const { rows } = await sql<{ device_id: string }>`
    UPDATE rollout_devices SET is_followed = false,
      state = CASE WHEN ${isOpen} THEN 'skipped' ELSE state END,
      reason = CASE WHEN ${isOpen} THEN ${reason} ELSE reason END,
      finished_at = coalesce(finished_at, ${work.now})
    WHERE is_followed AND ${which} RETURNING device_id`.execute(work.db);
  reoffer(work, rows);
}

interface Place {
  rollout: string;
  wave: number | null;
  joinedLater: boolean;
}

/** One that is wanted on what it runs must not be given another release by an ended rollout. */
async function keepOnRelease(work: Work, members: Member[]): Promise<void> {
  const staying = members.filter(({ skip }) => skip === 'already_running');
  if (staying.length === 0) return;
  const rows = staying.map(({ device, release }) => ({ id: device.id, release: release?.id }));
  const isOwedAnother = sql<boolean>`
    state NOT IN ('updated', 'skipped')
    AND rollout_id IN (SELECT id FROM rollouts WHERE coalesce(completed_at, aborted_at) IS NOT NULL)
    AND EXISTS (
      SELECT FROM ${given(rows, { id: 'text', release: 'text' })}
      WHERE given.id = device_id AND given.release <> release_id)`;
  await releaseParts(work, isOwedAnother, 'superseded');
}

async function addSome(work: Work, place: Place, members: Member[]): Promise<void> {
  const taken = members.filter(({ skip }) => !skip).map(({ device }) => device.id);
  await releaseParts(work, isAnyOf('device_id', taken), 'superseded');
  await keepOnRelease(work, members);

  const rows = members.map(({ device, release, skip }) => ({
    id: device.id,
    fleet: device.fleet,
    release: release?.id,
    skip,
  }));
  // A device that comes back to the fleet starts afresh, unless there is nothing for it to do.
  await sql`
    INSERT INTO rollout_devices AS part
      (rollout_id, device_id, fleet_id, release_id, wave, state, reason, is_followed, joined_later)
    SELECT ${place.rollout}, id, fleet, release, CASE WHEN skip IS NULL THEN ${place.wave}::int END,
      CASE WHEN skip IS NULL THEN 'queued' ELSE 'skipped' END, skip, skip IS NULL,
      ${place.joinedLater}
    FROM ${given(rows, { id: 'text', fleet: 'text', release: 'text', skip: 'text' })}
    ON CONFLICT (rollout_id, device_id) DO UPDATE SET
      fleet_id = excluded.fleet_id, release_id = excluded.release_id, wave = excluded.wave,
      state = excluded.state, reason = excluded.reason, is_followed = excluded.is_followed,
      joined_later = true, is_excused = false, attempt = NULL, received_bytes = 0,
      previous_digest = NULL, previous_version = NULL, previous_programs = NULL,
      unheard_offers = 0, offered_at = NULL, progress_at = NULL, not_before = NULL,
      booted_at = NULL, finished_at = NULL
    WHERE excluded.state = 'queued' OR part.state = 'skipped'`.execute(work.db);
}

/** Those that are not skipped leave whatever ended rollout they were still following. */
export async function addMembers(work: Work, place: Place, members: Member[]): Promise<void> {
  for (let start = 0; start < members.length; start += DEVICES_PER_STATEMENT) {
    await addSome(work, place, members.slice(start, start + DEVICES_PER_STATEMENT));
  }
}
