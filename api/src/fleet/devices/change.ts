import { type BulkDeviceChange, type DeviceChange, MAX_TAGS } from '@sublet/schemas/http/devices';
import { type RawBuilder, sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { invalidField } from '../../platform/http/problem.ts';
import { isAnyOf } from '../../platform/queries.ts';
import { revokeCertificates } from '../certificates/certificates.ts';
import { holdFleets } from '../fleets/fleets.ts';
import { requireFit } from '../placements/capacity.ts';
import { endPlacements } from '../placements/end.ts';
import { holdStandingPlacements, updateMembership } from '../standing/membership.ts';
import { idsOf, lockDevice, raiseDesiredVersions } from './locks.ts';
import { noteMoveToRoundRobin } from './round-robin.ts';
import { lockSelection } from './selection.ts';

// Each of the next four takes devices that are already locked, and gives the ids of those it changed.

async function moveDevices(db: Database, ids: string[], fleet: string): Promise<string[]> {
  await noteMoveToRoundRobin(db, ids, fleet);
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

async function archiveDevices(db: Database, ids: string[], now: Date): Promise<string[]> {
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

function applyChange(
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

/** The locks that come before those of devices which may join or leave a fleet or a tag. */
async function prepareToRegroup(db: Database, destination?: string): Promise<void> {
  await holdStandingPlacements(db);
  if (destination !== undefined) await holdFleets(db, [destination]);
}

export async function changeDevices(db: Database, change: BulkDeviceChange, now: Date) {
  const destination = change.action === 'move' ? change.fleet : undefined;
  await prepareToRegroup(db, destination);
  const selected = idsOf(await lockSelection(db, change.devices));

  const changed = await applyChange(db, selected, change, now);
  await updateMembership(db, changed, now);
  // Only now, as what the old fleet's standing placements made does not move with a device.
  if (destination !== undefined) await requireFit(db, changed, 'fleet');
  return { selected, changed };
}

export async function editDevice(db: Database, id: string, change: DeviceChange, now: Date) {
  const { fleet, ...labels } = change;
  await prepareToRegroup(db, fleet);
  await lockDevice(db, id);

  const moved = fleet === undefined ? [] : await moveDevices(db, [id], fleet);
  if (Object.keys(labels).length > 0) {
    await db.updateTable('devices').set(labels).where('id', '=', id).execute();
  }
  await updateMembership(db, [id], now);
  await requireFit(db, moved, 'fleet');
}

export async function archiveDevice(db: Database, id: string, now: Date): Promise<void> {
  await prepareToRegroup(db);
  await lockDevice(db, id);
  await archiveDevices(db, [id], now);
  await updateMembership(db, [id], now);
}

export async function restoreDevice(db: Database, id: string, now: Date): Promise<void> {
  await prepareToRegroup(db);
  await db.updateTable('devices').set({ archived_at: null }).where('id', '=', id).execute();
  await updateMembership(db, [id], now);
}
