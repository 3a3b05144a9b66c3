// Carries out what `rules/course.ts` decides.

import { devicesInWords } from '@sublet/schemas/words';
import { sql } from 'kysely';
import { recordAudit } from '../../platform/audit.ts';
import { isAnyOf } from '../../platform/queries.ts';
import { record, update } from '../history.ts';
import { releaseParts } from '../members.ts';
import type { Work } from '../offers.ts';
import { readTallies } from '../read.ts';
import { countsOf } from '../rules/counts.ts';
import type { Step } from '../rules/course.ts';
import { detailOf, waveName } from '../rules/wording.ts';
import type { RolloutRow } from '../tables.ts';
import { findReachable, stopDevices } from './queue.ts';

export async function setFleetRelease(work: Work, fleet: string, release: string, id: string) {
  const values = { release_id: release, rollout_id: id, since: work.now };
  await work.db
    .insertInto('fleet_releases')
    .values({ fleet_id: fleet, ...values })
    .onConflict((conflict) => conflict.column('fleet_id').doUpdateSet(values))
    .execute();
}

async function halt(work: Work, rollout: RolloutRow, why: string): Promise<void> {
  const { db } = work;
  const { id } = rollout;
  const { rows } = await sql<{ reason: string }>`
    SELECT reason FROM rollout_devices
    WHERE rollout_id = ${id} AND state = 'failed' AND NOT is_excused
    GROUP BY reason ORDER BY count(*) DESC, reason LIMIT 1`.execute(db);
  const lead = rollout.wave === 0 ? '' : 'Most often: ';
  const reason = rows[0] ? `${why} ${lead}${detailOf('failed', rows[0].reason)}` : why;

  await stopDevices(work, await update(work, id, { state: 'halted', halt_reason: reason }));
  await record(work, id, 'halted', reason);
  await recordAudit(db, {
    actor: 'automatic halt',
    action: 'rollout.halt',
    subject: { type: 'rollout', id },
    details: { name: rollout.name, reason },
  });
}

/** Absent canaries join the first wave, so that a canary is always a device that went first. */
async function dismissAbsentCanaries({ db }: Work, { id, last_wave }: RolloutRow): Promise<void> {
  if (last_wave === 0) return;
  await sql`
    UPDATE rollout_devices SET wave = 1
    WHERE rollout_id = ${id} AND state = 'queued' AND wave = 0`.execute(db);
}

async function replaceCanary(work: Work, rollout: RolloutRow): Promise<void> {
  const { id, last_wave, settings } = rollout;
  const spares = await findReachable(work, id, { from: 1, to: last_wave, limit: settings.canary });
  await dismissAbsentCanaries(work, rollout);
  await sql`
    UPDATE rollout_devices SET wave = 0
    WHERE ${isAnyOf('device_id', spares)} AND is_followed`.execute(work.db);
  await update(work, id, { wave_started_at: work.now });
  const message = `No canary has updated, so ${devicesInWords(spares.length)} took their place.`;
  await record(work, id, 'canary_replaced', message);
}

async function soak(work: Work, rollout: RolloutRow): Promise<void> {
  const { id, wave, settings } = rollout;
  if (wave === 0) await dismissAbsentCanaries(work, rollout);
  await update(work, id, { soak_started_at: work.now });
  if (settings.soakSeconds > 0) {
    await record(work, id, 'soaking', `Watching ${waveName(wave)} for ${settings.soakSeconds} s.`);
  }
}

async function awaitApproval(work: Work, { id, wave }: RolloutRow): Promise<void> {
  await update(work, id, { state: 'awaiting_approval' });
  await record(work, id, 'awaiting_approval', `Waiting for approval of ${waveName(wave + 1)}.`);
}

export async function openWave(work: Work, { id, wave: finished }: RolloutRow): Promise<void> {
  const wave = finished + 1;
  await update(work, id, {
    state: 'running',
    wave,
    wave_started_at: work.now,
    soak_started_at: null,
  });
  const { total } = countsOf(await readTallies(work.db, id), wave);
  await record(work, id, 'wave_started', `Began ${waveName(wave)}, of ${devicesInWords(total)}.`);
}

async function complete(work: Work, rollout: RolloutRow): Promise<void> {
  const { db, now } = work;
  const { id, fleet_id, release_id, return_of } = rollout;
  const { updated, failed, queued } = countsOf(await readTallies(db, id));
  await update(work, id, { state: 'completed', completed_at: now, soak_started_at: null });

  const onlyFailed = failed > 0 && updated === 0;
  if (fleet_id !== null && release_id !== null && return_of === null && !onlyFailed) {
    const replaced = await db
      .selectFrom('fleet_releases')
      .select(['release_id', 'rollout_id'])
      .where('fleet_id', '=', fleet_id)
      .executeTakeFirst();
    await update(work, id, { replaced_release_id: replaced?.release_id ?? null });
    await setFleetRelease(work, fleet_id, release_id, id);
    // A device that this one left out must not be given the fleet's former release later.
    const isOwedFormer = sql<boolean>`
      rollout_id = ${replaced?.rollout_id ?? null} AND state IN ('queued', 'failed')`;
    await releaseParts(work, isOwedFormer, 'superseded');
  }
  const late = queued > 0 ? `, and ${queued} to be updated on their return` : '';
  await record(work, id, 'completed', `Completed: ${updated} updated, ${failed} failed${late}.`);
}

export async function abort(work: Work, { id }: RolloutRow, message: string): Promise<void> {
  const { db, now } = work;
  const aborted = await update(work, id, { state: 'aborted', aborted_at: now, halt_reason: null });
  await stopDevices(work, aborted);
  await db.deleteFrom('fleet_releases').where('rollout_id', '=', id).execute();
  // Newcomers and late devices that this one took are still owed their fleet's release.
  await sql`
    INSERT INTO device_moves SELECT device_id FROM rollout_devices AS part
    WHERE rollout_id = ${id} AND (state = 'cancelled' OR reason = 'already_running')
      AND (joined_later OR EXISTS (
        SELECT FROM fleet_releases JOIN rollout_devices AS earlier USING (rollout_id, fleet_id)
        WHERE earlier.device_id = part.device_id AND earlier.reason = 'superseded'))`.execute(db);
  await record(work, id, 'aborted', message);
}

const simpleSteps = {
  replace_canary: replaceCanary,
  soak,
  await_approval: awaitApproval,
  open_wave: openWave,
  complete,
};

export function takeStep(work: Work, rollout: RolloutRow, step: Step): Promise<void> {
  if (step.kind === 'halt') return halt(work, rollout, step.reason);
  return simpleSteps[step.kind](work, rollout);
}
