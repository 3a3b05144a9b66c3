import type { Database } from '../../platform/database.ts';
import { raiseDesiredVersions } from '../devices/locks.ts';

/** Secrets are sealed to a valid key, so a locked device whose keys changed needs them afresh. */
export async function resealSecretsOf(db: Database, deviceId: string): Promise<void> {
  const withSecrets = await db
    .selectFrom('placements')
    .innerJoin('tasks', 'tasks.id', 'task_id')
    .select('task_id')
    .where('device_id', '=', deviceId)
    .where('until', 'is', null)
    .where('secret_bytes', '>', 0)
    .execute();
  if (withSecrets.length > 0) await raiseDesiredVersions(db, [deviceId]);
}
