import { type Expression, sql, type SqlBool } from 'kysely';
import type { Database } from '../../platform/database.ts';

/** Copies the task as it now stands. Revisions never go back in time, even when requests race. */
export async function recordRevision(db: Database, id: string, now: Date): Promise<void> {
  await sql`
    INSERT INTO task_revisions
      (task_id, since, tier_id, stack_bytes, memory_bytes, code_bytes, secret_bytes)
    SELECT
      id, greatest(${now}, (SELECT max(since) FROM task_revisions WHERE task_id = ${id})),
      tier_id, stack_bytes, memory_bytes, code_bytes, secret_bytes
    FROM tasks WHERE id = ${id}`.execute(db);
}

/** Bills the task's secrets at their present size from now on. */
export async function recordSecretBytes(db: Database, id: string, now: Date): Promise<void> {
  const { numAffectedRows } = await sql`
    UPDATE tasks SET secret_bytes = stored.bytes
    FROM (SELECT coalesce(sum(size_bytes), 0) AS bytes FROM task_secrets WHERE task_id = ${id}) AS stored
    WHERE id = ${id} AND secret_bytes <> stored.bytes`.execute(db);
  if (numAffectedRows !== 0n) await recordRevision(db, id, now);
}

/** For tasks that are being archived. Call it once they are locked, and before their devices are. */
export async function eraseSecrets(db: Database, ofTasks: Expression<SqlBool>, now: Date) {
  const { rows } = await sql<{ task: string }>`
    WITH erased AS (DELETE FROM task_secrets WHERE ${ofTasks} RETURNING task_id)
    SELECT DISTINCT task_id AS task FROM erased ORDER BY 1`.execute(db);
  for (const { task } of rows) await recordSecretBytes(db, task, now);
}
