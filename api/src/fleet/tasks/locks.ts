import type { Expression, SqlBool } from 'kysely';
import type { Database } from '../../platform/database.ts';

/** Takes a condition on `tasks`. Placing waits for this lock, so no new device misses a change. */
export async function lockTasks(db: Database, which: Expression<SqlBool>): Promise<void> {
  await db.selectFrom('tasks').select('id').where(which).orderBy('id').forNoKeyUpdate().execute();
}
