import { z } from 'zod';
import type { Database } from '../../platform/database.ts';
import { enqueue } from '../../platform/jobs/queue.ts';
import { isAnyOf } from '../../platform/queries.ts';

/** Some of a tenant's devices moved into a round-robin fleet, which can raise its bill. */
export const movedToRoundRobinJob = {
  name: 'moved_to_round_robin',
  payload: z.object({ tenant: z.string(), devices: z.int() }),
};

/** Call it before the devices move. */
export async function noteMoveToRoundRobin(db: Database, ids: string[], fleet: string) {
  const target = await db
    .selectFrom('fleets')
    .select('policy')
    .where('id', '=', fleet)
    .executeTakeFirst();
  if (target?.policy !== 'round_robin') return;

  const affected = await db
    .selectFrom('placements')
    .innerJoin('tasks', 'tasks.id', 'task_id')
    .innerJoin('devices', 'devices.id', 'device_id')
    .innerJoin('fleets', 'fleets.id', 'fleet_id')
    .select((eb) => ['tenant_id', eb.fn.count<string>('device_id').distinct().as('devices')])
    .where(isAnyOf('device_id', ids))
    .where('until', 'is', null)
    .where('policy', '!=', 'round_robin')
    .groupBy('tenant_id')
    .execute();
  for (const { tenant_id, devices } of affected) {
    await enqueue(db, movedToRoundRobinJob, { tenant: tenant_id, devices: Number(devices) });
  }
}
