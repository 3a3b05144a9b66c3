// Each run is bounded and reads only what is due, so its cost does not grow with the fleet.

import { sql } from 'kysely';
import { idsOf, lockDevices } from '../fleet/devices/locks.ts';
import type { Database } from '../platform/database.ts';
import { isAnyOf } from '../platform/queries.ts';
import { challenge, readCandidates, type Timing } from './challenges.ts';
import { isDueAtOnce, takesScheduledChallenge } from './rules/due.ts';

const DEVICES_PER_RUN = 500;
/** A device that cannot be challenged on time is looked at this often: hourly, by default. */
const LOOKS_PER_INTERVAL = 24;

/** A verified device is stale while this differs from the digest that it attested. */
async function copyReportedDigests(db: Database, ids: string[]): Promise<void> {
  await sql`
    UPDATE attestations SET reported_digest = image_digest FROM device_inventories AS inventory
    WHERE inventory.device_id = attestations.device_id AND reported_digest <> image_digest
      AND ${isAnyOf('attestations.device_id', ids)}`.execute(db);
}

/** Challenges devices that are new, or whose image has changed or become known. */
export async function challengeChanged(pool: Database, timing: Timing): Promise<void> {
  await pool.transaction().execute(async (db) => {
    const oldest = db
      .selectFrom('attestation_news')
      .select('id')
      .orderBy('id')
      .limit(DEVICES_PER_RUN)
      .forUpdate()
      .skipLocked();
    const news = await db
      .with(
        (cte) => cte('oldest').materialized(),
        () => oldest,
      )
      .deleteFrom('attestation_news')
      .where('id', 'in', (query) => query.selectFrom('oldest').select('oldest.id'))
      .returning(['device_id as id', 'is_image_newly_known'])
      .execute();
    if (news.length === 0) return;

    const newlyKnown = new Set(idsOf(news.filter((item) => item.is_image_newly_known)));
    const ids = idsOf(await lockDevices(db, idsOf(news)));
    await copyReportedDigests(db, ids);
    const devices = await readCandidates(db, ids);
    const due = devices.filter((device) => isDueAtOnce(device, newlyKnown.has(device.id)));
    await challenge(db, due, timing);
  });
}

/** Challenges devices whose turn has come, and puts off those that cannot take it now. */
export async function challengeScheduled(pool: Database, timing: Timing): Promise<void> {
  const { now, intervalMs } = timing;
  const dueIn = (db: Database) =>
    db.selectFrom('attestations').select('device_id as id').where('next_at', '<=', now);
  const found = idsOf(await dueIn(pool).orderBy('next_at').limit(DEVICES_PER_RUN).execute());
  if (found.length === 0) return;

  await pool.transaction().execute(async (db) => {
    await lockDevices(db, found);
    // Another process may have got there before the locks were taken.
    const due = idsOf(await dueIn(db).where(isAnyOf('device_id', found)).execute());
    const devices = await readCandidates(db, due);
    await challenge(db, devices.filter(takesScheduledChallenge), timing);
    await db
      .updateTable('attestations')
      .set({ next_at: new Date(now.getTime() + intervalMs / LOOKS_PER_INTERVAL) })
      .where(isAnyOf('device_id', due))
      .where('next_at', '<=', now)
      .execute();
  });
}
