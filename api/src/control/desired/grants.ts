import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';

/** Rows of `task_id` and `need`, in which both tasks of a peer grant hold it. */
export const approvedGrants = sql`(
  SELECT task_id, need, is_current FROM grants WHERE status = 'approved'
  UNION ALL
  SELECT peer_id, 'peer:' || task_id, is_current FROM grants
  WHERE status = 'approved' AND peer_id IS NOT NULL
) AS approved`;

/** Sorted, by task. A task that has none is left out. */
export async function readGrantsInForce(db: Database, taskIds: string[]) {
  const { rows } = await sql<{ task_id: string; needs: string[] }>`
    SELECT task_id, array_agg(DISTINCT need ORDER BY need) AS needs FROM ${approvedGrants}
    WHERE is_current AND task_id = ANY(${taskIds}) GROUP BY task_id`.execute(db);
  return new Map(rows.map(({ task_id, needs }) => [task_id, needs]));
}
