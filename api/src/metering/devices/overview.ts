import type { Overview } from '@sublet/schemas/http/device-state';
import { type RawBuilder, sql } from 'kysely';
import { devicesWithPresence, isDevicePending } from '../../fleet/devices/filter.ts';
import { countOpenPlacements } from '../../fleet/placements/steps.ts';
import type { Database } from '../../platform/database.ts';

function countWhere(condition: RawBuilder<unknown>) {
  return sql<number>`count(*) FILTER (WHERE ${condition})::int`;
}

function countFrom(source: RawBuilder<unknown>) {
  return sql<number>`(SELECT count(*)::int FROM ${source})`;
}

function countDevicesIn(source: RawBuilder<unknown>) {
  return countFrom(
    sql`devices WHERE archived_at IS NULL AND id IN (SELECT device_id FROM ${source})`,
  );
}

export async function readOverview(db: Database, droppedByBroker: number): Promise<Overview> {
  const counts = await devicesWithPresence(db)
    .where('devices.archived_at', 'is', null)
    .select([
      countWhere(sql`true`).as('total'),
      countWhere(sql`simulated`).as('simulated'),
      countWhere(sql`presence = 'never'`).as('never'),
      countWhere(sql`presence = 'online'`).as('online'),
      countWhere(sql`presence = 'sleeping'`).as('sleeping'),
      countWhere(sql`presence = 'offline'`).as('offline'),
      countWhere(isDevicePending).as('pending'),
      countWhere(sql`clock_flagged`).as('clockFlagged'),
      countDevicesIn(sql`reported_bans`).as('withBans'),
      countDevicesIn(sql`refusals WHERE last_at > now() - interval '24 hours'`).as('refused'),
      countFrom(sql`tenants WHERE archived_at IS NULL`).as('tenants'),
      countFrom(sql`tasks WHERE archived_at IS NULL`).as('tasks'),
      countOpenPlacements().as('placements'),
      countFrom(sql`holds`).as('holds'),
      sql<Date | null>`max(last_seen_at)`.as('lastMessageAt'),
    ])
    .executeTakeFirstOrThrow();

  const { total, simulated, never, online, sleeping, offline } = counts;
  return {
    devices: { total, simulated, never, online, sleeping, offline },
    tenants: counts.tenants,
    tasks: counts.tasks,
    placements: counts.placements,
    attention: {
      holds: counts.holds,
      devicesPending: counts.pending,
      clockFlaggedDevices: counts.clockFlagged,
      devicesWithBans: counts.withBans,
      devicesRefused: counts.refused,
      messagesDroppedByBroker: droppedByBroker,
    },
    lastMessageAt: counts.lastMessageAt?.toISOString() ?? null,
  };
}
