// A device tries one revision at a time, and keeps or drops all of it. So Wi-Fi and broker travel
// together, as one may need the other, and a certificate travels alone, when they are done.

import type { ConnectionSetting } from '@sublet/schemas/http/connection';
import { sql } from 'kysely';
import { raiseDesiredVersions } from '../../fleet/devices/locks.ts';
import type { Database } from '../../platform/database.ts';
import { isAnyOf } from '../../platform/queries.ts';
import { given } from '../../platform/rows.ts';

export interface WantedChange {
  deviceId: string;
  value: string;
}

/** Replaces each device's last change to the setting. `publishChanges` must follow. */
export async function queueChanges(
  db: Database,
  {
    setting,
    sealedPassword,
    now,
  }: { setting: ConnectionSetting; sealedPassword?: Buffer; now: Date },
  changes: WantedChange[],
): Promise<void> {
  await sql`
    INSERT INTO connection_changes (device_id, setting, value, sealed_password, state, requested_at)
    SELECT "deviceId", ${setting}, value, ${sealedPassword ?? null}, 'pending', ${now}
    FROM ${given(changes, { deviceId: 'text', value: 'text' })}
    ON CONFLICT (device_id, setting) DO UPDATE SET
      value = excluded.value, sealed_password = excluded.sealed_password, state = 'pending',
      first_revision = NULL, revision = NULL, requested_at = excluded.requested_at,
      settled_at = NULL`.execute(db);
}

function hasPendingNetworkChange(condition = sql`true`) {
  return sql`EXISTS (
    SELECT FROM connection_changes AS network
    WHERE network.device_id = change.device_id AND network.state = 'pending'
      AND network.setting <> 'certificate' AND ${condition})`;
}

/**
 * Gives a revision to the pending changes whose turn it is. A revision is the desired version that
 * first carries it, so none is used twice, even after a restore. The devices must be locked.
 */
export async function publishChanges(db: Database, ids: string[]): Promise<void> {
  if (ids.length === 0) return;
  await raiseDesiredVersions(db, ids);

  const pending = sql`${isAnyOf('change.device_id', ids)} AND change.state = 'pending'`;
  await sql`
    UPDATE connection_changes AS change SET first_revision = NULL, revision = NULL
    WHERE ${pending} AND setting = 'certificate' AND ${hasPendingNetworkChange()}`.execute(db);
  await sql`
    UPDATE connection_changes AS change
    SET first_revision = coalesce(first_revision, desired_version), revision = desired_version
    FROM devices WHERE devices.id = change.device_id AND ${pending} AND CASE
      WHEN setting = 'certificate' THEN revision IS NULL AND NOT ${hasPendingNetworkChange()}
      ELSE ${hasPendingNetworkChange(sql`network.revision IS NULL`)}
    END`.execute(db);
}
