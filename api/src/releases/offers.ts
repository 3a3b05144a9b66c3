import type { Desired } from '@sublet/schemas/mqtt/desired';
import type { Database } from '../platform/database.ts';
import { isAnyOf } from '../platform/queries.ts';

/** Puts each device's offer, if it has one, into its desired state. */
export async function addOffers(db: Database, states: Map<string, Desired>): Promise<void> {
  const rows = await db
    .selectFrom('update_offers')
    .innerJoin('releases', 'id', 'release_id')
    .select(['device_id', 'attempt', 'chip', 'project', 'security_version', 'size_bytes'])
    .select(['sha256', 'digest', 'signature'])
    .where(isAnyOf('device_id', [...states.keys()]))
    .execute();

  for (const { device_id, security_version, size_bytes, ...offer } of rows) {
    const state = states.get(device_id);
    if (!state) continue;
    state.update = { ...offer, securityVersion: Number(security_version), size: size_bytes };
  }
}
