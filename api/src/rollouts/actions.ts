import type { RolloutAction } from '@sublet/schemas/http/rollouts';
import { devicesInWords } from '@sublet/schemas/words';
import { sql } from 'kysely';
import type { Database } from '../platform/database.ts';
import { Problem } from '../platform/http/problem.ts';
import { isAnyOf } from '../platform/queries.ts';
import { advance } from './engine/advance.ts';
import { allowForDowntime } from './engine/downtime.ts';
import { followDevices } from './engine/follow.ts';
import { abort, openWave } from './engine/steps.ts';
import { record, update } from './history.ts';
import type { Work } from './offers.ts';
import { findRollout, presentRollout } from './read.ts';
import { waveName } from './rules/wording.ts';

const needs: Record<RolloutAction, string> = {
  pause: 'Only one that can still start a device can be paused.',
  resume: 'Only a paused or halted one can be resumed.',
  approve: 'Only one that awaits approval can be approved.',
  abort: 'It has nothing left to stop.',
  retry: 'Retrying needs a failed device, in a rollout that is not aborted.',
  return: 'A return needs an updated device, and cannot itself be returned.',
};

export async function requireAction(db: Database, id: string, action: RolloutAction) {
  const row = await findRollout(db, id);
  if (!presentRollout(row).actions.includes(action)) {
    throw new Problem(409, `The rollout is ${row.state.replace('_', ' ')}. ${needs[action]}`);
  }
  return row;
}

/** The offers go in the same transaction, so no device starts on one published after the answer. */
export async function pauseRollout(work: Work, id: string): Promise<void> {
  await requireAction(work.db, id, 'pause');
  await update(work, id, { state: 'paused' });
  await record(work, id, 'paused', 'Paused. Downloads that have begun will finish.');
  await allowForDowntime(work);
  await advance({ ...work, actor: null }, id);
}

/** Resuming a halted rollout accepts the failures so far. Resuming a paused one accepts none. */
export async function resumeRollout(work: Work, id: string): Promise<void> {
  const { state, completed_at } = await requireAction(work.db, id, 'resume');
  let message = 'Resumed.';
  if (state === 'halted') {
    const { numAffectedRows = 0n } = await sql`
      UPDATE rollout_devices SET is_excused = true
      WHERE rollout_id = ${id} AND NOT is_excused
        AND (state = 'failed' OR state = 'updated' AND reason = 'crashing')`.execute(work.db);
    if (numAffectedRows > 0n) {
      message = `Resumed, accepting the failure of ${devicesInWords(Number(numAffectedRows))}.`;
    }
  }
  await update(work, id, {
    state: completed_at ? 'completed' : 'running',
    halt_reason: null,
    wave_started_at: work.now,
  });
  await record(work, id, 'resumed', message);
}

export async function approveWave(work: Work, id: string): Promise<void> {
  const rollout = await requireAction(work.db, id, 'approve');
  await record(work, id, 'approved', `Approved ${waveName(rollout.wave + 1)}.`);
  await openWave(work, rollout);
}

export async function abortRollout(work: Work, id: string): Promise<void> {
  const rollout = await requireAction(work.db, id, 'abort');
  await allowForDowntime(work);
  await followDevices(work, rollout);
  await abort(work, rollout, 'Aborted. Updated devices keep the release.');
}

/** They are offered it under a new attempt, when the rollout's state and limits allow. */
export async function retryFailed(work: Work, id: string, devices: string[] | undefined) {
  const { db, now } = work;
  await requireAction(db, id, 'retry');
  const { rows } = await sql<{ retried: number; resting: number }>`
    WITH failed AS (
      SELECT device_id, coalesce(resting_until > ${now}, false) AS is_resting
      FROM rollout_devices LEFT JOIN update_failures USING (device_id)
      WHERE rollout_id = ${id} AND state = 'failed' AND is_followed
        AND ${devices ? isAnyOf('device_id', devices) : sql`true`}
    ),
    queued AS (
      UPDATE rollout_devices SET state = 'queued', reason = NULL, is_excused = false,
        attempt = NULL, received_bytes = 0, unheard_offers = 0, progress_at = NULL, finished_at = NULL
      WHERE rollout_id = ${id} AND device_id IN (SELECT device_id FROM failed WHERE NOT is_resting)
    )
    SELECT count(*) FILTER (WHERE NOT is_resting)::int AS retried,
      count(*) FILTER (WHERE is_resting)::int AS resting
    FROM failed`.execute(db);

  const { retried = 0, resting = 0 } = rows[0] ?? {};
  if (retried > 0) {
    await update(work, id, { soak_started_at: null });
    await record(work, id, 'retried', `Queued ${devicesInWords(retried)} again.`);
  }
  return { retried, resting };
}

export async function endRest({ db, now }: Work, device: string): Promise<void> {
  const ended = await db
    .deleteFrom('update_failures')
    .where('device_id', '=', device)
    .where('resting_until', '>', now)
    .returning('device_id')
    .executeTakeFirst();
  if (!ended) throw new Problem(409, `Device "${device}" is not resting.`);
}
