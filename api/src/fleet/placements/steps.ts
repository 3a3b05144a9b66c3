import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { repeat } from '../../platform/repeat.ts';
import type { Running, Services } from '../../platform/services.ts';

const MERGE_EVERY_MS = 30_000;

/** How many placements are open, of all tasks or of the one that a column names. */
export function countOpenPlacements(taskColumn?: string) {
  const ofTask = taskColumn ? sql`task_id = ${sql.ref(taskColumn)}` : sql`true`;
  return sql<number>`(
    SELECT coalesce(sum(placements), 0)::int FROM placement_steps WHERE ${ofTask})`;
}

/** When the task that a column names was first placed, or null. */
export function firstPlacedAt(taskColumn: string) {
  return sql<Date | null>`(SELECT min(since) FROM placements WHERE task_id = ${sql.ref(taskColumn)})`;
}

/** Leaves one row for each task, fleet and month. Two processes at once take different rows. */
export async function mergePlacementSteps(db: Database): Promise<void> {
  const key = sql`task_id, fleet_id, date_trunc('month', first_at, 'UTC')`;
  await sql`
    WITH taken AS (
      DELETE FROM placement_steps WHERE ctid = ANY(ARRAY(
        SELECT ctid FROM placement_steps
        WHERE (${key}) IN (SELECT ${key} FROM placement_steps GROUP BY 1, 2, 3 HAVING count(*) > 1)
        FOR UPDATE SKIP LOCKED))
      RETURNING *
    )
    INSERT INTO placement_steps
    SELECT task_id, fleet_id, min(first_at), max(last_at), sum(placements), sum(unix_ms)
    FROM taken GROUP BY ${key}`.execute(db);
}

export function startStepMerging({ db, log }: Services): Running {
  const job = { name: 'Merging placement steps', restMs: MERGE_EVERY_MS, log };
  return repeat(job, () => mergePlacementSteps(db));
}
