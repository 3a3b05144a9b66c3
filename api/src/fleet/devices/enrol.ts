import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { given } from '../../platform/rows.ts';
import { holdFleets } from '../fleets/fleets.ts';
import { holdStandingPlacements, updateMembership } from '../standing/membership.ts';
import { idsOf, raiseDesiredVersions } from './locks.ts';

export interface NewDevice {
  id: string;
  name: string | null;
  fleet: string;
  tags: string[];
  simulated: boolean;
}

/** Gives the devices whose ids were taken. If there are any, the caller must roll back. */
export async function insertDevices<Device extends NewDevice>(
  db: Database,
  devices: Device[],
  now: Date,
): Promise<Device[]> {
  await holdStandingPlacements(db);
  await holdFleets(db, [...new Set(devices.map((device) => device.fleet))]);
  const columns = { id: 'text', name: 'text', fleet: 'text', tags: 'text[]', simulated: 'boolean' };
  // In id order, so that two imports with ids in common wait for each other without deadlock.
  const { rows } = await sql<{ id: string }>`
    INSERT INTO devices (id, name, fleet_id, tags, simulated, enrolled_at)
    SELECT id, name, fleet, tags, simulated, ${now}
    FROM ${given<NewDevice>(devices, columns)}
    ORDER BY id
    ON CONFLICT DO NOTHING
    RETURNING id`.execute(db);

  await raiseDesiredVersions(db, idsOf(rows));
  await updateMembership(db, idsOf(rows), now);
  const inserted = new Set(idsOf(rows));
  return devices.filter((device) => !inserted.has(device.id));
}
