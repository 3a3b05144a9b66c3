import { X509Certificate } from 'node:crypto';
import { sql } from 'kysely';
import { lockDevice, raiseDesiredVersions } from '../fleet/devices/locks.ts';
import type { Database } from '../platform/database.ts';
import { announce } from '../platform/live.ts';
import { isAnyOf } from '../platform/queries.ts';
import { publicPoint } from '../releases/rules/keys.ts';

/** Keeps a device that opens nothing from being sent one key's copy after another without end. */
const REST_BETWEEN_TRIES = sql`interval '1 hour'`;

const isValid = sql<boolean>`revoked_at IS NULL AND expires_at > now()`;

/** For `sealed_secrets AS sent`: the device has said that it could not open this. */
export const wasRefused = sql<boolean>`EXISTS (
  SELECT FROM device_events AS event
  WHERE kind = 'secrets_refused' AND event.device_id = sent.device_id
    AND event.task_id = sent.task_id AND event.id > sent.after_event_id)`;

export interface HeldCertificate {
  serial: string;
  certificate_pem: string;
}

/** A certificate's public key, uncompressed, or `undefined` unless it is on P-256. */
export function pointIn({ certificate_pem }: HeldCertificate): Buffer | undefined {
  try {
    return publicPoint(new X509Certificate(certificate_pem).publicKey);
  } catch {
    return undefined;
  }
}

/**
 * The certificate to seal to, by device. The broker does not say which one a device connects with.
 * A rotation leaves a remote device on its old key, so the oldest stands until the device refuses it.
 */
export async function chooseCertificates(db: Database, deviceIds: string[]) {
  const { rows } = await sql<HeldCertificate & { device_id: string }>`
    SELECT DISTINCT ON (device_id) device_id, serial, certificate_pem FROM device_certificates
    WHERE ${isAnyOf('device_id', deviceIds)} AND ${isValid}
    ORDER BY device_id, secrets_refused_at NULLS FIRST, issued_at, serial`.execute(db);
  return new Map<string, HeldCertificate>(rows.map((row) => [row.device_id, row]));
}

async function passOverKey(db: Database, deviceId: string, point: Buffer): Promise<void> {
  await lockDevice(db, deviceId);
  const held = await db
    .selectFrom('device_certificates')
    .select(['serial', 'certificate_pem', isValid.as('valid')])
    .where('device_id', '=', deviceId)
    .where('revoked_at', 'is', null)
    .execute();
  const refused = held.filter((certificate) => pointIn(certificate)?.equals(point));
  const serials = refused.map(({ serial }) => serial);
  await db
    .updateTable('device_certificates')
    .set({ secrets_refused_at: sql`now()` })
    .where(isAnyOf('serial', serials))
    .execute();

  if (held.some(({ serial, valid }) => valid && !serials.includes(serial))) {
    await raiseDesiredVersions(db, [deviceId]);
    await announce(db, ['devices']);
  }
}

/** Seals to another of its keys for each device that has one, and could not open what it got. */
export async function tryOtherKeys(pool: Database): Promise<void> {
  const { rows } = await sql<{ device_id: string; point: Buffer }>`
    SELECT DISTINCT sent.device_id, point
    FROM sealed_secrets AS sent JOIN device_certificates AS used USING (serial)
    WHERE ${wasRefused} AND revoked_at IS NULL
      AND (secrets_refused_at IS NULL OR secrets_refused_at < now() - ${REST_BETWEEN_TRIES})
      AND EXISTS (
        SELECT FROM device_certificates
        WHERE device_id = sent.device_id AND serial <> used.serial AND ${isValid})`.execute(pool);
  for (const { device_id, point } of rows) {
    await pool.transaction().execute((db) => passOverKey(db, device_id, point));
  }
}
