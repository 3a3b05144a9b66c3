import type { Revocation } from '../../pki/revocation-list.ts';
import type { Database } from '../../platform/database.ts';

/** What belongs on the revocation list for now, and comes off it again. */
export function suspendedCertificates(db: Database, now: Date): Promise<Revocation[]> {
  return db
    .selectFrom('device_suspensions')
    .innerJoin('device_certificates as held', 'held.device_id', 'device_suspensions.device_id')
    .select(['serial', 'started_at as revokedAt'])
    .where('released_at', 'is', null)
    .where('ends_at', '>', now)
    .where('revoked_at', 'is', null)
    .where('expires_at', '>', now)
    .execute();
}

/** True also of one that has ended, until the broker has been given a list without it. */
export async function isAnyoneSuspended(db: Database): Promise<boolean> {
  const open = db.selectFrom('device_suspensions').select('device_id');
  return (await open.where('released_at', 'is', null).limit(1).executeTakeFirst()) !== undefined;
}
