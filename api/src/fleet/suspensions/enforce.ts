import type { Database } from '../../platform/database.ts';
import { announce } from '../../platform/live.ts';
import { isAnyOf } from '../../platform/queries.ts';
import { type DeviceListener, dropConnection } from '../certificates/device-listener.ts';
import { publishList } from '../certificates/revocation-list.ts';
import { noteInTimeline } from './suspend.ts';

/** Small, so that a revocation never waits long behind a whole fleet's flood. */
const SUSPENSIONS_PER_ROUND = 64;

function findDue(db: Database, now: Date) {
  return db
    .selectFrom('device_suspensions')
    .select(['device_id as deviceId', 'ends_at as endsAt'])
    .where('released_at', 'is', null)
    .where((eb) => eb.or([eb('enforced_at', 'is', null), eb('ends_at', '<=', now)]))
    .orderBy('ends_at')
    .limit(SUSPENSIONS_PER_ROUND)
    .execute();
}

async function record(db: Database, deviceIds: string[], step: 'enforced_at' | 'released_at') {
  await db
    .updateTable('device_suspensions')
    .set(step, new Date())
    .where(isAnyOf('device_id', deviceIds))
    .execute();
}

/**
 * Has the broker refuse newly suspended devices and take back those whose time is up, and records
 * each step only once it is seen done. Gives why any connection could not be ended.
 */
export async function enforceSuspensions(
  db: Database,
  listener: DeviceListener,
  signal: AbortSignal,
): Promise<unknown[]> {
  const now = new Date();
  const due = await findDue(db, now);
  if (due.length === 0) return [];
  await publishList(db, listener, signal);

  const begun = due.filter(({ endsAt }) => endsAt > now).map(({ deviceId }) => deviceId);
  const drops = await Promise.allSettled(begun.map((id) => dropConnection(listener, id)));
  const dropped = begun.filter((_, index) => drops[index]?.status === 'fulfilled');
  await record(db, dropped, 'enforced_at');

  const ended = due.filter(({ endsAt }) => endsAt <= now).map(({ deviceId }) => deviceId);
  await record(db, ended, 'released_at');
  for (const id of ended) await noteInTimeline(db, id, { kind: 'suspension_ended', at: now });

  await announce(db, ['devices']);
  return drops.flatMap((drop): unknown[] => (drop.status === 'rejected' ? [drop.reason] : []));
}
