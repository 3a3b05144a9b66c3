import type { Desired } from '@sublet/schemas/mqtt/desired';
import type { Database } from '../../platform/database.ts';
import { isAnyOf } from '../../platform/queries.ts';

/** A challenge stays after it is answered: taking it out would cost another version. */
export async function addChallenges(db: Database, states: Map<string, Desired>): Promise<void> {
  const rows = await db
    .selectFrom('attestations')
    .select(['device_id', 'nonce', 'image_bytes as imageBytes'])
    .where(isAnyOf('device_id', [...states.keys()]))
    .execute();

  for (const { device_id, ...challenge } of rows) {
    const state = states.get(device_id);
    if (state) state.attest = challenge;
  }
}
