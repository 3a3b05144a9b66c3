// So that none can deadlock, writers lock in this order: the books, a tenant, a task, standing
// placements, fleets, and then devices by id.

import { type Expression, sql, type SqlBool } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { notFound } from '../../platform/http/problem.ts';
import { announce } from '../../platform/live.ts';
import { isAnyOf } from '../../platform/queries.ts';

export interface LockedDevice {
  id: string;
  archived_at: Date | null;
}

function lockInOrder(db: Database) {
  // Not FOR UPDATE, which would also stop ingest from writing rows that refer to the device.
  return db.selectFrom('devices').select(['id', 'archived_at']).orderBy('id').forNoKeyUpdate();
}

/** Leaves out the ids that do not exist. */
export function lockDevices(db: Database, ids: string[]): Promise<LockedDevice[]> {
  return lockInOrder(db).where(isAnyOf('id', ids)).execute();
}

export async function lockDevice(db: Database, id: string): Promise<LockedDevice> {
  const [device] = await lockDevices(db, [id]);
  if (!device) throw notFound('device', id);
  return device;
}

/** Gives the ids of those in use. Hold the fleet first, or a device can join it meanwhile. */
export async function lockDevicesOfFleet(db: Database, fleet: string): Promise<string[]> {
  const inUse = lockInOrder(db).where('fleet_id', '=', fleet).where('archived_at', 'is', null);
  return idsOf(await inUse.execute());
}

/** Locks the devices that have such an open placement, and gives their ids. */
export async function lockDevicesWith(db: Database, placement: Expression<SqlBool>) {
  const hosts = db
    .selectFrom('placements')
    .select('device_id')
    .where('until', 'is', null)
    .where(placement);
  return idsOf(await lockInOrder(db).where('id', 'in', hosts).execute());
}

/**
 * Never below the seconds since 2026, so that a database restored from a backup cannot give a
 * version that a device already holds to another state. `now()` is fixed within a transaction.
 */
export const nextDesiredVersion = sql<number>`greatest(
  desired_version + 1, extract(epoch FROM now() - '2026-01-01T00:00:00Z')::integer
)`;

/**
 * The devices must be locked. Their desired state is published once this transaction commits, and
 * ingest reads their placements again.
 */
export async function raiseDesiredVersions(db: Database, ids: string[]): Promise<void> {
  await sql`
    WITH raised AS (
      UPDATE devices SET desired_version = ${nextDesiredVersion}
      WHERE ${isAnyOf('id', ids)} RETURNING id, desired_version
    )
    INSERT INTO desired_outbox SELECT * FROM raised ORDER BY id
    ON CONFLICT (device_id) DO UPDATE SET version = excluded.version`.execute(db);
  await announce(db, ['desired']);
}

export function idsOf(rows: { id: string }[]): string[] {
  return rows.map((row) => row.id);
}
