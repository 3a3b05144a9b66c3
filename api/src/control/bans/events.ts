import type { EventType } from '@sublet/schemas/http/webhooks';
import type { Database } from '../../platform/database.ts';
import { emitEvent } from '../../webhooks/emit.ts';

/** Tells webhooks of a ban. Whether its devices have confirmed is for `GET /bans/{id}` to say. */
export async function emitBanEvent(db: Database, type: EventType, id: string): Promise<void> {
  const { on_listed_devices, ...ban } = await db
    .selectFrom('bans')
    .select([
      'id',
      'tenant_id as tenant',
      'task_id as task',
      'on_listed_devices',
      'cause',
      'reason',
    ])
    .select(['created_at as createdAt', 'created_by as createdBy', 'expires_at as expiresAt'])
    .select(['lifted_at as liftedAt', 'lifted_by as liftedBy'])
    .where('id', '=', id)
    .executeTakeFirstOrThrow();
  await emitEvent(db, type, { ...ban, scope: on_listed_devices ? 'devices' : 'everywhere' });
}
