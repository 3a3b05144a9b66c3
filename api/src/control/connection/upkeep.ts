import { DAY_MS } from '@sublet/schemas/durations';
import { sql } from 'kysely';
import { idsOf, lockDevices } from '../../fleet/devices/locks.ts';
import { changeToDevices } from '../../fleet/devices/selection.ts';
import type { Authority } from '../../pki/authority.ts';
import { recordAudit } from '../../platform/audit.ts';
import type { Database } from '../../platform/database.ts';
import { announce } from '../../platform/live.ts';
import { isAnyOf } from '../../platform/queries.ts';
import { takesSettings } from './change.ts';
import { renewalHorizon, renewCertificates } from './renewal.ts';

const DEVICES_PER_ROUND = 500;
/** Also what stops endless renewal in the authority's last year, when none can last longer. */
const REST_BETWEEN_RENEWALS_MS = 7 * DAY_MS;
/** The broker reads the list at every change, and it is there for stolen keys first. */
export const MAX_LIST_ENTRIES_FOR_TIDYING = 1000;

/** A device whose storage was erased is back on its factory settings and certificate. */
async function forgetLostChanges(db: Database): Promise<void> {
  const isLost = sql`
    inventory.device_id = change.device_id AND state = 'applied'
    AND connection_revision < first_revision`;
  const { rows } = await sql<{ id: string }>`
    SELECT change.device_id AS id FROM connection_changes AS change, device_inventories AS inventory
    WHERE ${isLost}`.execute(db);
  const ids = idsOf(await lockDevices(db, idsOf(rows)));
  await sql`
    WITH lost AS (
      DELETE FROM connection_changes AS change USING device_inventories AS inventory
      WHERE ${isLost} AND ${isAnyOf('change.device_id', ids)} RETURNING change.device_id, setting
    )
    UPDATE device_certificates SET renewal = 'offered'
    WHERE renewal = 'confirmed'
      AND device_id IN (SELECT device_id FROM lost WHERE setting = 'certificate')`.execute(db);
}

function dueForRenewal(db: Database, now: Date) {
  const restedSince = new Date(now.getTime() - REST_BETWEEN_RENEWALS_MS);
  return db
    .selectFrom('devices')
    .select('id')
    .where(takesSettings(now))
    .where(
      sql<boolean>`NOT EXISTS (
        SELECT FROM device_certificates
        WHERE device_id = devices.id AND revoked_at IS NULL
          AND renewal IS DISTINCT FROM 'offered' AND expires_at > ${renewalHorizon(now)})`,
    )
    .where(
      sql<boolean>`NOT EXISTS (
        SELECT FROM connection_changes
        WHERE device_id = devices.id AND setting = 'certificate'
          AND (state = 'pending' OR settled_at > ${restedSince}))`,
    );
}

async function renewSome(db: Database, ids: string[], authority: Authority, now: Date) {
  await lockDevices(db, ids);
  // Another process may have renewed them while this one waited for the locks.
  const stillDue = await dueForRenewal(db, now).where(isAnyOf('id', ids)).execute();
  const renewed = await renewCertificates(db, idsOf(stillDue), { authority, now });
  if (renewed.length === 0) return;
  const change = changeToDevices(renewed, {});
  await recordAudit(db, { ...change, actor: 'automatic renewal', action: 'certificate.renew' });
  await announce(db, ['fleet', 'devices']);
}

/**
 * Revokes the renewals that a confirmed one has replaced. They are for the key that is still in
 * use, so this is only tidying, and is left undone where it has a cost: for one that ends soon,
 * when the list is long, and for the first certificate, which a board with erased storage needs.
 */
async function revokeSuperseded(db: Database, now: Date): Promise<void> {
  const { numAffectedRows } = await sql`
    UPDATE device_certificates SET renewal = 'superseded', revoked_at = ${now}
    WHERE serial IN (
      SELECT serial FROM device_certificates AS older
      WHERE renewal IS NOT NULL AND revoked_at IS NULL AND expires_at > ${renewalHorizon(now)}
        AND EXISTS (
          SELECT FROM device_certificates
          WHERE device_id = older.device_id AND renewal = 'confirmed' AND revoked_at IS NULL
            AND issued_at > older.issued_at)
      LIMIT (
        SELECT greatest(0, ${MAX_LIST_ENTRIES_FOR_TIDYING} - count(*)) FROM device_certificates
        WHERE revoked_at IS NOT NULL AND expires_at > ${now})
      FOR UPDATE SKIP LOCKED
    )`.execute(db);
  if (numAffectedRows !== 0n) await announce(db, ['fleet', 'devices']);
}

export async function keepCertificatesFresh(
  { db: pool, authority }: { db: Database; authority: Authority },
  now: Date,
  stopping?: AbortSignal,
): Promise<void> {
  await pool.transaction().execute(forgetLostChanges);
  const due = idsOf(await dueForRenewal(pool, now).orderBy('id').execute());
  for (let start = 0; start < due.length && !stopping?.aborted; start += DEVICES_PER_ROUND) {
    const ids = due.slice(start, start + DEVICES_PER_ROUND);
    await pool.transaction().execute((db) => renewSome(db, ids, authority, now));
  }
  await revokeSuperseded(pool, now);
}
