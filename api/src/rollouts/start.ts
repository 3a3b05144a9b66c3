import type { NewReturn, NewRollout } from '@sublet/schemas/http/rollouts';
import { devicesInWords } from '@sublet/schemas/words';
import { Problem } from '../platform/http/problem.ts';
import { requireAction } from './actions.ts';
import { allowForDowntime } from './engine/downtime.ts';
import { followDevices } from './engine/follow.ts';
import { abort, setFleetRelease } from './engine/steps.ts';
import { record } from './history.ts';
import { addMembers } from './members.ts';
import type { Work } from './offers.ts';
import { type Plan, planReturn, planRollout } from './plan.ts';
import { presentRollout } from './read.ts';

async function store(work: Work, plan: Plan, returnOf: string | null): Promise<string> {
  if (plan.refusal !== null) throw new Problem(409, plan.refusal);
  const { db, now, actor } = work;
  const { id } = await db
    .insertInto('rollouts')
    .values({
      name: plan.name,
      release_id: plan.release,
      fleet_id: plan.fleet,
      tag: plan.tag,
      return_of: returnOf,
      settings: plan.settings,
      state: 'running',
      last_wave: Math.max(plan.waves.length - 1, 0),
      wave_started_at: now,
      created_at: now,
      created_by: actor ?? 'server',
    })
    .returning('id')
    .executeTakeFirstOrThrow();

  for (const [wave, members] of plan.waves.entries()) {
    await addMembers(work, { rollout: id, wave, joinedLater: false }, members);
  }
  await addMembers(work, { rollout: id, wave: null, joinedLater: false }, plan.leftOut);

  const included = devicesInWords(plan.waves.flat().length);
  await record(
    work,
    id,
    'started',
    `Started for ${included}, with ${plan.leftOut.length} left out.`,
  );
  return id;
}

export async function startRollout(work: Work, wanted: NewRollout): Promise<string> {
  return store(work, await planRollout(work.db, wanted, work.now), null);
}

/** The fleet's release goes back at once, so that no newcomer gets the one being undone. */
export async function startReturn(work: Work, originalId: string, wanted: NewReturn) {
  const original = await requireAction(work.db, originalId, 'return');
  await allowForDowntime(work);
  await followDevices(work, original);
  const plan = await planReturn(work.db, original, wanted, work.now);
  if (presentRollout(original).actions.includes('abort')) {
    await abort(work, original, 'Aborted, to return its devices.');
  }

  const id = await store(work, plan, originalId);
  await record(work, originalId, 'returned', `Being undone by "${plan.name}".`);
  if (plan.fleet !== null && original.replaced_release_id !== null) {
    await setFleetRelease(work, plan.fleet, original.replaced_release_id, id);
  }
  return id;
}
