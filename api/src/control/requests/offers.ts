import type { FleetOffer } from '@sublet/schemas/http/requests';
import { idsOf } from '../../fleet/devices/locks.ts';
import { findMisfits } from '../../fleet/placements/capacity.ts';
import { withoutTask } from '../../fleet/placements/place.ts';
import type { Database } from '../../platform/database.ts';

/** Of these devices, those that lack the task, and those of them that have room for it. */
export async function findRoom(db: Database, task: string, deviceIds: string[]) {
  const lacking = await withoutTask(db, task, deviceIds);
  const full = new Set((await findMisfits(db, lacking, task)).map(({ device }) => device));
  return { lacking, withRoom: lacking.filter((id) => !full.has(id)) };
}

/** Tenants read this, so it counts devices and says nothing of what else is on them. */
export async function listOffers(db: Database, task: string): Promise<FleetOffer[]> {
  const fleets = await db
    .selectFrom('fleets')
    .select(['id', 'name', 'chip', 'sleep_ms'])
    .where('open_to_requests', '=', true)
    .orderBy('id')
    .execute();

  const offers: FleetOffer[] = [];
  for (const { id, name, chip, sleep_ms } of fleets) {
    const devices = await db
      .selectFrom('devices')
      .select('id')
      .where('fleet_id', '=', id)
      .where('archived_at', 'is', null)
      .execute();
    const { lacking, withRoom } = await findRoom(db, task, idsOf(devices));
    offers.push({
      fleet: id,
      name,
      chip,
      deepSleeps: sleep_ms > 0,
      devicesWithRoom: withRoom.length,
      placed: devices.length - lacking.length,
    });
  }
  return offers;
}
