import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { type TenantScope, withinScope } from '../../platform/queries.ts';
import { periodOf, waitOverlaps } from './reservations.ts';

const MAX_TASKS_NAMED = 5;

function noteOn(tasks: string[]): string {
  const unnamed = tasks.length - MAX_TASKS_NAMED;
  const names = [...tasks.slice(0, MAX_TASKS_NAMED), ...(unnamed > 0 ? [`${unnamed} more`] : [])];
  return (
    "Stack, memory, code and secrets are not charged while a device lacks the task's program, " +
    `or the memory for it. In this month that applied to ${new Intl.ListFormat('en-GB').format(names)}.`
  );
}

/** A note for each tenant whose byte meters stood still at some time in the month. */
export async function readWaitNotes(db: Database, scope: TenantScope, month: string, now: Date) {
  const { from, to } = periodOf(month);
  const { rows } = await sql<{ tenant: string; tasks: string[] }>`
    SELECT tenant_id AS tenant, array_agg(DISTINCT task_id ORDER BY task_id) AS tasks
    FROM program_waits AS wait
    JOIN placements ON placements.id = placement_id
    JOIN tasks ON tasks.id = task_id
    WHERE ${withinScope('tenant_id', scope)} AND ${waitOverlaps(from, to)}
      AND greatest(wait.since, placements.since, ${from})
        < least(wait.until, placements.until, ${to}, ${now})
    GROUP BY tenant_id`.execute(db);
  return rows.map(({ tenant, tasks }) => ({ tenant, note: noteOn(tasks) }));
}
