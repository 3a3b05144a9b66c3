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

/** Has the devices' desired state published once this transaction commits. */
export async function queueDesiredState(db: Database, ids: string[]): Promise<void> {
  await sql`
    INSERT INTO desired_outbox SELECT id, desired_version FROM devices
    WHERE ${isAnyOf('id', ids)} ORDER BY id
    ON CONFLICT (device_id) DO UPDATE SET version = excluded.version`.execute(db);
  await announce(db, ['desired']);
}

/** The devices must be locked. Ingest reads their placements again when the version rises. */
export async function raiseDesiredVersions(db: Database, ids: string[]): Promise<void> {
  await db
    .updateTable('devices')
    .set((value) => ({ desired_version: value('desired_version', '+', 1) }))
    .where(isAnyOf('id', ids))
    .execute();
  await queueDesiredState(db, ids);
}

export function idsOf(rows: { id: string }[]): string[] {
  return rows.map((row) => row.id);
}
