import type { Database } from '../platform/database.ts';
import { unknownReference } from '../platform/queries.ts';

const VIRTUAL = 'linux';

/**
 * The chips whose images a fleet takes. A virtual device stands in for its fleet's chip but runs
 * images of its own, and is known only by what it reports.
 */
export async function chipsOfFleet(db: Database, id: string): Promise<string[]> {
  const fleet = await db
    .selectFrom('fleets')
    .select('chip')
    .where('id', '=', id)
    .executeTakeFirst();
  if (!fleet) throw unknownReference('fleet', id);

  const reported = await db
    .selectFrom('devices')
    .leftJoin('device_inventories', 'device_id', 'id')
    .select('chip')
    .distinct()
    .where('fleet_id', '=', id)
    .where('archived_at', 'is', null)
    .execute();
  if (reported.some(({ chip }) => chip === VIRTUAL)) {
    return reported.length === 1 ? [VIRTUAL] : [fleet.chip, VIRTUAL];
  }
  if (reported.some(({ chip }) => chip !== null)) return [fleet.chip];

  // Until a device has reported, a virtual image that was built for the fleet is the only sign.
  const built = await db
    .selectFrom('fleet_images')
    .innerJoin('images', 'digest', 'image_digest')
    .select('digest')
    .where('fleet_id', '=', id)
    .where('target', '=', VIRTUAL)
    .executeTakeFirst();
  return built ? [fleet.chip, VIRTUAL] : [fleet.chip];
}
