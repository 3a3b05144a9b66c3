import type { DeviceConnection, FleetConnection } from '@sublet/schemas/http/connection';
import { NAMED_DEVICES } from '@sublet/schemas/words';
import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { notFound } from '../../platform/http/problem.ts';
import { instantOrNull } from '../../platform/queries.ts';
import { takesSettings } from './change.ts';

const MAX_GROUPS = 100;

export async function readDeviceConnection(
  db: Database,
  id: string,
  now: Date,
): Promise<DeviceConnection> {
  const device = await db
    .selectFrom('devices')
    .innerJoin('device_presence', 'device_presence.device_id', 'devices.id')
    .leftJoin('device_restarts', 'device_restarts.device_id', 'devices.id')
    .select(['requested_at', sql<boolean>`confirmed_version >= version`.as('isHeard')])
    .select(sql<boolean>`(${takesSettings(now)})`.as('isAble'))
    .where('devices.id', '=', id)
    .executeTakeFirst();
  if (!device) throw notFound('device', id);

  const changes = await db
    .selectFrom('connection_changes')
    .select(['setting', 'value', 'state', 'requested_at', 'settled_at'])
    .where('device_id', '=', id)
    .orderBy('setting', 'desc')
    .execute();
  return {
    takesSettings: device.isAble,
    restart: device.requested_at && {
      state: device.isHeard ? 'heard' : 'pending',
      requestedAt: device.requested_at.toISOString(),
    },
    changes: changes.map(({ requested_at, settled_at, ...change }) => ({
      ...change,
      requestedAt: requested_at.toISOString(),
      settledAt: instantOrNull(settled_at),
    })),
  };
}

export async function readFleetConnection(db: Database, id: string): Promise<FleetConnection> {
  const fleet = db.selectFrom('fleets').select('id').where('id', '=', id);
  if (!(await fleet.executeTakeFirst())) throw notFound('fleet', id);

  const { rows } = await sql<FleetConnection['changes'][number]>`
    SELECT setting, CASE WHEN setting <> 'certificate' THEN value END AS value,
      count(*) FILTER (WHERE state = 'pending')::int AS pending,
      count(*) FILTER (WHERE state = 'applied')::int AS applied,
      count(*) FILTER (WHERE state = 'failed')::int AS failed,
      coalesce(
        (array_agg(device_id ORDER BY device_id) FILTER (WHERE state = 'failed'))
          [1:${sql.lit(NAMED_DEVICES)}],
        '{}'
      ) AS "failedDevices"
    FROM connection_changes JOIN devices ON devices.id = device_id
    WHERE fleet_id = ${id} AND archived_at IS NULL
    GROUP BY 1, 2 ORDER BY max(requested_at) DESC, 1 DESC LIMIT ${MAX_GROUPS}`.execute(db);
  return { changes: rows };
}
