import type { HoldFilter } from '@sublet/schemas/http/holds';
import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { MAX_ACCEPTABLE_TICKS } from '../rules/limits.ts';

const cannotAccept = sql<string | null>`CASE
  WHEN holds.cause = 'counter_fell' THEN 'A counter that fell can only be dismissed.'
  WHEN tasks.id IS NULL THEN 'No task has this id, so there is no tenant to bill.'
  WHEN tiers.id IS NULL THEN 'No tier has this id, so the ticks have no price.'
  WHEN holds.held_ticks > ${sql.lit(MAX_ACCEPTABLE_TICKS)} THEN 'No device can have run this long.'
END`;

export function holdsMatching(db: Database, { cause, device, task }: HoldFilter) {
  let holds = db.selectFrom('holds');
  if (cause) holds = holds.where('holds.cause', '=', cause);
  if (device) holds = holds.where('holds.device_id', '=', device);
  if (task) holds = holds.where('holds.task_id', '=', task);
  return holds;
}

export function selectHolds(db: Database, filter: HoldFilter) {
  return holdsMatching(db, filter)
    .leftJoin('tasks', 'tasks.id', 'holds.task_id')
    .leftJoin('tiers', 'tiers.id', 'holds.tier_id')
    .selectAll('holds')
    .select(['tasks.tenant_id', cannotAccept.as('cannot_accept')]);
}
