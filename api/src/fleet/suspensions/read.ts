import type { Suspension } from '@sublet/schemas/http/device-state';
import type { Database } from '../../platform/database.ts';

/** Null unless the broker refuses the device, or is about to. */
export async function readSuspension(
  db: Database,
  deviceId: string,
  now: Date,
): Promise<Suspension | null> {
  const row = await db
    .selectFrom('device_suspensions')
    .selectAll()
    .where('device_id', '=', deviceId)
    .where('released_at', 'is', null)
    .executeTakeFirst();
  if (!row) return null;

  const stateUntilEnd = row.enforced_at ? 'suspended' : 'suspending';
  return {
    state: row.ends_at > now ? stateUntilEnd : 'ending',
    channel: row.channel,
    strikes: row.strikes,
    startedAt: row.started_at.toISOString(),
    endsAt: row.ends_at.toISOString(),
  };
}
