import type { TaskChange } from '@sublet/schemas/http/tasks';
import type { ChangePreview } from '@sublet/schemas/http/tiers';
import { monthOf } from '@sublet/schemas/months';
import { sql } from 'kysely';
import { changeTask } from '../../fleet/tasks/change.ts';
import { lockTasks } from '../../fleet/tasks/locks.ts';
import { requireRoomForPrograms } from '../../fleet/tasks/program-sizes.ts';
import { getTask } from '../../fleet/tasks/read.ts';
import type { Database } from '../../platform/database.ts';
import { unknownReference } from '../../platform/queries.ts';
import { holdBooks } from '../../pricing/books-lock.ts';
import { requireTierPriced } from '../../pricing/priced-tiers.ts';
import { entryOf, type Setup } from '../rules/impact.ts';
import { assess, notifyTenants } from './preview.ts';

export async function assessTaskChange(
  db: Database,
  id: string,
  change: TaskChange,
  now: Date,
): Promise<ChangePreview> {
  const { tenant, deviceCount, tier: presentTier } = await getTask(db, null, id);
  const { tier = presentTier } = change;
  await requireRoomForPrograms(db, id, change);

  function propose(setup: Setup): Setup {
    if (!setup.tiers.has(tier)) throw unknownReference('tier', tier);
    const changed = { ...entryOf(setup.tasks, id), ...change };
    return { ...setup, tasks: new Map(setup.tasks).set(id, changed) };
  }
  const impact = await assess(db, propose, now);

  // Without a price the estimate would show the task's ticks as free.
  if (deviceCount > 0 && tier !== presentTier) {
    await requireTierPriced(db, { tenant, tier, from: monthOf(now) }, 'tier');
  }
  return impact;
}

/** Changes a task and tells the tenants who may pay more. Gives what it was, and their ids. */
export async function changeTaskWithNotice(
  db: Database,
  { task, change, by }: { task: string; change: TaskChange; by: string },
  now: Date,
) {
  await holdBooks(db);
  // Locked before it is assessed, so that the notice tells of the change that is really made.
  await lockTasks(db, sql`id = ${task}`);
  const impact = await assessTaskChange(db, task, change, now);
  const before = await changeTask(db, task, change, now);
  return { before, notified: await notifyTenants(db, impact, by, now) };
}
