import { MINUTE_MS } from '@sublet/schemas/durations';
import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { announce } from '../../platform/live.ts';
import { nextSuspension } from '../rules/suspension.ts';

/** What a device sent before it was cut off goes on arriving for a moment. */
const AFTERMATH_MS = 5000;

export async function noteInTimeline(
  db: Database,
  deviceId: string,
  { kind, message = null, at }: { kind: string; message?: string | null; at: Date },
): Promise<void> {
  await sql`
    INSERT INTO device_events (device_id, at, kind, message)
    VALUES (${deviceId}, ${at}, ${kind}, ${message})`.execute(db);
}

/** It may have been in a handshake when the list changed, or been given a new certificate since. */
async function enforceAgain(db: Database, deviceId: string, now: Date): Promise<void> {
  await db
    .updateTable('device_suspensions')
    .set({ enforced_at: null })
    .where('device_id', '=', deviceId)
    .where('enforced_at', '<', new Date(now.getTime() - AFTERMATH_MS))
    .execute();
}

/**
 * Only records the decision, which the job in certificates/enforcement.ts carries out. Gives the
 * end of the suspension if this began one.
 */
export function suspendDevice(
  pool: Database,
  { deviceId, channel }: { deviceId: string; channel: string },
  now: Date,
): Promise<Date | undefined> {
  return pool.transaction().execute(async (db) => {
    // Several processes can notice the same flood.
    await sql`SELECT pg_advisory_xact_lock(hashtext('sublet:suspending'))`.execute(db);
    const known = await db
      .selectFrom('devices')
      .leftJoin('device_suspensions', 'device_id', 'id')
      .select(['strikes', 'ends_at', 'released_at'])
      .where('id', '=', deviceId)
      .executeTakeFirst();
    if (!known) return undefined;

    const previous =
      known.strikes !== null && known.ends_at !== null
        ? { strikes: known.strikes, endsAtMs: known.ends_at.getTime() }
        : undefined;
    if (previous && known.released_at === null) {
      await enforceAgain(db, deviceId, now);
      return undefined;
    }

    const { strikes, lengthMs } = nextSuspension(previous, now.getTime());
    const endsAt = new Date(now.getTime() + lengthMs);
    const suspension = { channel, strikes, started_at: now, ends_at: endsAt };
    const unenforced = { ...suspension, enforced_at: null, released_at: null };
    await db
      .insertInto('device_suspensions')
      .values({ device_id: deviceId, ...unenforced })
      .onConflict((conflict) => conflict.column('device_id').doUpdateSet(unenforced))
      .execute();

    const message = `Too much on "${channel}". Refused for ${lengthMs / MINUTE_MS} min.`;
    await noteInTimeline(db, deviceId, { kind: 'suspended', message, at: now });
    await announce(db, ['devices']);
    return endsAt;
  });
}
