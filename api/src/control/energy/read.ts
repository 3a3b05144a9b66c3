import type { DeviceEnergy, FleetEnergy } from '@sublet/schemas/http/energy';
import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { notFound } from '../../platform/http/problem.ts';
import {
  type Activity,
  averageMa,
  batteryLifeHours,
  energyOfTicksMwh,
  shareEnergy,
} from '../rules/energy.ts';
import { readSettings } from '../settings/read.ts';
import { recentActivity, recentTicks } from '../tiers/last-week.ts';

interface DeviceActivity extends Activity {
  device: string;
  /** Null once it is archived. */
  presentFleet: string | null;
}

async function readActivity(db: Database, of: Parameters<typeof recentActivity>[1], now: Date) {
  const { rows } = await sql<DeviceActivity>`
    SELECT device_id AS device, elapsed_ms AS "elapsedMs", sleep_ms AS "sleepMs",
      wake_cycles AS "wakeCycles", CASE WHEN archived_at IS NULL THEN fleet_id END AS "presentFleet"
    FROM ${recentActivity(now, of)} AS activity JOIN devices ON devices.id = device_id
    ORDER BY device_id`.execute(db);
  return rows;
}

export async function readDeviceEnergy(db: Database, id: string, now: Date): Promise<DeviceEnergy> {
  const device = await db
    .selectFrom('devices')
    .select('fleet_id')
    .where('id', '=', id)
    .executeTakeFirst();
  if (!device) throw notFound('device', id);

  const profile = await readSettings(db, device.fleet_id);
  const [activity] = await readActivity(db, { device_id: id }, now);
  return {
    batteryMah: profile.batteryMah,
    observedMs: activity?.elapsedMs ?? 0,
    averageMa: activity ? averageMa(activity, profile) : null,
    batteryLifeHours: activity ? batteryLifeHours(activity, profile) : null,
  };
}

export async function readFleetEnergy(db: Database, id: string, now: Date): Promise<FleetEnergy> {
  const profile = await readSettings(db, id);
  const devices = await readActivity(db, { fleet_id: id }, now);
  const usage = await sql<{ tenant: string; ticks: number }>`
    SELECT tenant_id AS tenant, sum(ticks) AS ticks
    FROM ${recentTicks(now)} AS recent JOIN tasks ON tasks.id = task_id
    WHERE fleet_id = ${id} AND ticks > 0 GROUP BY 1 ORDER BY 1`.execute(db);

  const [shortestLife = null] = devices
    .filter(({ presentFleet }) => presentFleet === id)
    .flatMap((activity) => {
      const hours = batteryLifeHours(activity, profile);
      return hours === null ? [] : { device: activity.device, batteryLifeHours: hours };
    })
    .sort((a, b) => a.batteryLifeHours - b.batteryLifeHours);
  return { ...shareEnergy(devices, usage.rows, profile), shortestLife };
}

/** Without its share, from which a tenant could work out what its neighbours use. */
export async function readTenantEnergyMwh(db: Database, id: string, now: Date): Promise<number> {
  const { rows } = await sql<{ ticks: number; awakeMa: number; volts: number }>`
    SELECT ticks, awake_ma AS "awakeMa", volts FROM ${recentTicks(now)} AS recent
    JOIN tasks ON tasks.id = task_id JOIN fleets ON fleets.id = fleet_id
    WHERE tenant_id = ${id}`.execute(db);
  return rows.reduce((sum, { ticks, ...profile }) => sum + energyOfTicksMwh(ticks, profile), 0);
}
