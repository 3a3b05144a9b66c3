import { type BulkDeviceChange, type DeviceChange, MAX_TAGS } from '@sublet/schemas/http/devices';
import { type RawBuilder, sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { invalidField } from '../../platform/http/problem.ts';
import { isAnyOf } from '../../platform/queries.ts';
import { revokeCertificates } from '../certificates/certificates.ts';
import { holdFleets } from '../fleets/fleets.ts';
import { endPlacements } from '../placements/end.ts';
import { idsOf, raiseDesiredVersions } from './locks.ts';

// Each of these takes devices that are already locked, and gives the ids of those it changed.

async function moveDevices(db: Database, ids: string[], fleet: string): Promise<string[]> {
  await holdFleets(db, [fleet]);
  const moved = await db
    .updateTable('devices')
    .set({ fleet_id: fleet })
    .where(isAnyOf('id', ids))
    .where('fleet_id', '!=', fleet)
    .returning('id')
    .execute();
  // A fleet's settings are part of what its devices should be running.
  await raiseDesiredVersions(db, idsOf(moved));
  return idsOf(moved);
}

async function retag(db: Database, ids: string[], wanted: RawBuilder<unknown>): Promise<string[]> {
  const tags = sql<
    string[]
  >`ARRAY(SELECT tag FROM (${wanted}) AS wanted (tag) ORDER BY tag COLLATE "C")`;
  const changed = await db
    .updateTable('devices')
    .set({ tags })
    .where(isAnyOf('id', ids))
    .where('tags', '!=', tags)
    .returning(['id', sql<number>`cardinality(tags)`.as('tagCount')])
    .execute();

  const crowded = changed.find((device) => device.tagCount > MAX_TAGS);
  if (crowded) throw invalidField('tags', `would give "${crowded.id}" over ${MAX_TAGS} tags`);
  return idsOf(changed);
}

export async function archiveDevices(db: Database, ids: string[], now: Date): Promise<string[]> {
  const archived = await db
    .updateTable('devices')
    .set({ archived_at: now })
    .where(isAnyOf('id', ids))
    .where('archived_at', 'is', null)
    .returning('id')
    .execute();
  await endPlacements(db, isAnyOf('device_id', ids), now);
  await revokeCertificates(db, isAnyOf('device_id', ids), now);
  return idsOf(archived);
}

export function changeDevices(
  db: Database,
  ids: string[],
  change: BulkDeviceChange,
  now: Date,
): Promise<string[]> {
  switch (change.action) {
    case 'addTags':
      return retag(db, ids, sql`SELECT unnest(tags) UNION SELECT unnest(${change.tags}::text[])`);
    case 'removeTags':
      return retag(db, ids, sql`SELECT unnest(tags) EXCEPT SELECT unnest(${change.tags}::text[])`);
    case 'move':
      return moveDevices(db, ids, change.fleet);
    case 'archive':
      return archiveDevices(db, ids, now);
  }
}

export async function editDevice(db: Database, id: string, change: DeviceChange): Promise<void> {
  const { fleet, ...labels } = change;
  if (fleet !== undefined) await moveDevices(db, [id], fleet);
  if (Object.keys(labels).length > 0) {
    await db.updateTable('devices').set(labels).where('id', '=', id).execute();
  }
}
