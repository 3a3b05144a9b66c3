import { sql } from 'kysely';
import { readTargets } from '../facts.ts';
import type { Work } from '../offers.ts';
import { findRollout, presentRollout } from '../read.ts';
import { countsOf, underWay } from '../rules/counts.ts';
import { freeSlots, nextStep, type Reach } from '../rules/course.ts';
import type { RolloutRow, Tally } from '../tables.ts';
import { followDevices } from './follow.ts';
import { findReachable, startDevices, stopDevices } from './queue.ts';
import { abort, takeStep } from './steps.ts';

/** More than any rollout has, in case devices come and go between a decision and its step. */
const MAX_STEPS_PER_ROUND = 100;

/** It searches only when the answer can decide something. */
async function readReach(work: Work, rollout: RolloutRow, tallies: Tally[]): Promise<Reach> {
  const { id, state, wave, last_wave } = rollout;
  const counts = countsOf(tallies, wave);
  const matters = state === 'running' && underWay(counts) === 0;
  const isAnyIn = async (from: number, to: number) =>
    (await findReachable(work, id, { from, to, limit: 1 })).length > 0;

  const inThisWave = matters && counts.queued > 0 && (await isAnyIn(wave, wave));
  const lacksCanary = matters && !inThisWave && wave === 0 && counts.updated === 0;
  return { inThisWave, inLaterWaves: lacksCanary && (await isAnyIn(1, last_wave)) };
}

/** One round for one rollout: hear its devices, decide, and then give or take offers. */
export async function advance(work: Work, id: string): Promise<void> {
  const { db, now } = work;
  await followDevices(work, await findRollout(db, id));

  let rollout = await findRollout(db, id);
  const [release] = await readTargets(db, sql`id = ${rollout.release_id}`);
  if (release?.isWithdrawn && presentRollout(rollout).actions.includes('abort')) {
    await abort(work, rollout, 'Aborted, because its release was withdrawn.');
    return;
  }

  for (let steps = 0; steps < MAX_STEPS_PER_ROUND; steps++) {
    const reach = await readReach(work, rollout, rollout.tallies);
    const step = nextStep(rollout, rollout.tallies, reach, now);
    if (!step) break;
    await takeStep(work, rollout, step);
    rollout = await findRollout(db, id);
  }

  await stopDevices(work, rollout);
  const slots = freeSlots(rollout, rollout.tallies);
  if (slots > 0) await startDevices(work, rollout, slots);
}
