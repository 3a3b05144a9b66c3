import type { ConnectionSetting, NetworkChange } from '@sublet/schemas/http/connection';
import { sql, type SqlBool } from 'kysely';
import { idsOf, raiseDesiredVersions } from '../../fleet/devices/locks.ts';
import type { Secrets } from '../../pki/secrets.ts';
import type { Database } from '../../platform/database.ts';
import { conflict } from '../../platform/http/problem.ts';
import { isAnyOf } from '../../platform/queries.ts';
import { publishChanges, queueChanges } from './revisions.ts';

// Each function takes devices that are locked. One that changes any gives their ids.

/** A condition on `devices`: it can connect, and its firmware takes connection settings. */
export function takesSettings(now: Date) {
  return sql<SqlBool>`
    EXISTS (SELECT FROM device_inventories WHERE device_id = devices.id AND takes_connection)
    AND EXISTS (
      SELECT FROM device_certificates
      WHERE device_id = devices.id AND revoked_at IS NULL AND expires_at > ${now})`;
}

export async function ableAmong(db: Database, ids: string[], now: Date): Promise<string[]> {
  const able = db.selectFrom('devices').select('id').where(isAnyOf('id', ids));
  return idsOf(await able.where(takesSettings(now)).orderBy('id').execute());
}

export async function restartDevices(db: Database, ids: string[], now: Date): Promise<string[]> {
  await raiseDesiredVersions(db, ids);
  await sql`
    INSERT INTO device_restarts (device_id, version, requested_at)
    SELECT id, desired_version, ${now} FROM devices WHERE ${isAnyOf('id', ids)}
    ON CONFLICT (device_id) DO UPDATE
    SET version = excluded.version, requested_at = excluded.requested_at`.execute(db);
  return ids;
}

export async function changeNetwork(
  db: Database,
  ids: string[],
  { wifi, brokerUrl, confirmDevices }: NetworkChange,
  { secrets, now }: { secrets: Secrets; now: Date },
): Promise<string[]> {
  const able = await ableAmong(db, ids, now);
  if (able.length === 0) {
    throw conflict(
      'devices',
      'none has both a valid certificate and firmware that has reported taking connection settings',
    );
  }
  if (able.length !== (confirmDevices ?? 1)) {
    throw conflict('confirmDevices', `must be ${able.length}, the number of devices that change`);
  }

  const toEach = (value: string) => able.map((deviceId) => ({ deviceId, value }));
  if (wifi) {
    const sealedPassword = secrets.seal(wifi.password);
    await queueChanges(db, { setting: 'wifi', sealedPassword, now }, toEach(wifi.ssid));
  }
  if (brokerUrl) await queueChanges(db, { setting: 'broker', now }, toEach(brokerUrl));
  await publishChanges(db, able);
  return able;
}

function changesTo(ids: string[], setting: ConnectionSetting | undefined) {
  const ofSetting = setting ? sql`setting = ${setting}` : sql`true`;
  return sql<SqlBool>`${isAnyOf('device_id', ids)} AND ${ofSetting}`;
}

async function publishFor(db: Database, rows: { id: string }[]): Promise<string[]> {
  const ids = [...new Set(idsOf(rows))];
  await publishChanges(db, ids);
  return ids;
}

export async function retryChanges(
  db: Database,
  ids: string[],
  setting: ConnectionSetting | undefined,
  now: Date,
): Promise<string[]> {
  const retried = await db
    .updateTable('connection_changes')
    .set({ state: 'pending', requested_at: now, settled_at: null })
    .set({ first_revision: null, revision: null })
    .where(changesTo(await ableAmong(db, ids, now), setting))
    .where('state', '=', 'failed')
    .returning('device_id as id')
    .execute();
  return publishFor(db, retried);
}

export async function withdrawChanges(
  db: Database,
  ids: string[],
  setting: ConnectionSetting | undefined,
): Promise<string[]> {
  const withdrawn = await db
    .deleteFrom('connection_changes')
    .where(changesTo(ids, setting))
    .where('state', '!=', 'applied')
    .returning('device_id as id')
    .execute();
  return publishFor(db, withdrawn);
}
