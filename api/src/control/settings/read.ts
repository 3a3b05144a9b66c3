import type { FleetSettings, FleetWithSettings } from '@sublet/schemas/http/fleet-settings';
import { sql } from 'kysely';
import { getFleet } from '../../fleet/fleets/fleets.ts';
import type { Database } from '../../platform/database.ts';
import { notFound } from '../../platform/http/problem.ts';

export const SCHEDULING_COLUMNS = [
  'policy',
  'slice_ms as sliceMs',
  'rounds_per_wake as roundsPerWake',
  'sleep_ms as sleepMs',
  'report_interval_ms as reportIntervalMs',
] as const;

const POWER_COLUMNS = [
  'awake_ma as awakeMa',
  'radio_ma as radioMa',
  'asleep_ma as asleepMa',
  'radio_ms_per_report as radioMsPerReport',
  'battery_mah as batteryMah',
  'volts',
] as const;

export async function readSettings(db: Database, fleetId: string): Promise<FleetSettings> {
  const settings = await db
    .selectFrom('fleets')
    .select([...SCHEDULING_COLUMNS, ...POWER_COLUMNS])
    .where('id', '=', fleetId)
    .executeTakeFirst();
  if (!settings) throw notFound('fleet', fleetId);
  return settings;
}

export async function readFleetWithSettings(db: Database, id: string): Promise<FleetWithSettings> {
  const { pendingCount } = await db
    .selectFrom('devices_with_presence')
    .select(sql<number>`count(*)::int`.as('pendingCount'))
    .where('fleet_id', '=', id)
    .where('archived_at', 'is', null)
    .where(sql<boolean>`confirmed_version < desired_version`)
    .executeTakeFirstOrThrow();
  return { fleet: await getFleet(db, id), settings: await readSettings(db, id), pendingCount };
}
