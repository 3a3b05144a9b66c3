import { setImmediate as letOthersRun } from 'node:timers/promises';
import { YEAR_MS } from '@sublet/schemas/durations';
import { MAX_VALID_CERTIFICATES } from '@sublet/schemas/http/certificates';
import { sql } from 'kysely';
import {
  type DeviceCertificate,
  storeCertificates,
} from '../../fleet/certificates/certificates.ts';
import type { Authority } from '../../pki/authority.ts';
import type { Database } from '../../platform/database.ts';
import { isAnyOf } from '../../platform/queries.ts';
import { ableAmong } from './change.ts';
import { publishChanges, queueChanges, type WantedChange } from './revisions.ts';

/** Long enough for a device that spends a season switched off. */
const RENEW_WITHIN_MS = YEAR_MS;

/** A certificate that ends before this is due for renewal. */
export function renewalHorizon(now: Date): Date {
  return new Date(now.getTime() + RENEW_WITHIN_MS);
}

interface Newest {
  deviceId: string;
  serial: string;
  certPem: string;
  /** It was offered before and not confirmed, and will do again. */
  isOnOffer: boolean;
  lastingCount: number;
}

/** Each device's newest valid certificate, unless a renewal is already on its way. */
async function readNewest(db: Database, ids: string[], now: Date): Promise<Newest[]> {
  const isLasting = sql`expires_at > ${renewalHorizon(now)}`;
  const { rows } = await sql<Newest>`
    SELECT DISTINCT ON (device_id) device_id AS "deviceId", serial, certificate_pem AS "certPem",
      renewal IS NOT DISTINCT FROM 'offered' AND ${isLasting} AS "isOnOffer",
      (count(*) FILTER (WHERE ${isLasting}) OVER (PARTITION BY device_id))::int AS "lastingCount"
    FROM device_certificates AS held
    WHERE ${isAnyOf('device_id', ids)} AND revoked_at IS NULL AND expires_at > ${now}
      AND NOT EXISTS (
        SELECT FROM connection_changes
        WHERE device_id = held.device_id AND setting = 'certificate' AND state = 'pending')
    ORDER BY device_id, issued_at DESC`.execute(db);
  return rows;
}

/** Offers each locked device a new certificate for the key that it has. Gives those that got one. */
export async function renewCertificates(
  db: Database,
  ids: string[],
  { authority, now }: { authority: Authority; now: Date },
): Promise<string[]> {
  const issued: DeviceCertificate[] = [];
  const offers: WantedChange[] = [];
  for (const newest of await readNewest(db, await ableAmong(db, ids, now), now)) {
    const { deviceId, certPem } = newest;
    if (newest.isOnOffer) {
      offers.push({ deviceId, value: newest.serial });
    } else if (newest.lastingCount < MAX_VALID_CERTIFICATES) {
      const renewed = await authority.issueDeviceCertificate({ deviceId, now, renewsPem: certPem });
      issued.push({ ...renewed, deviceId, renewal: 'offered' });
      offers.push({ deviceId, value: renewed.serial });
      await letOthersRun();
    }
  }

  const offered = offers.map(({ deviceId }) => deviceId);
  await storeCertificates(db, issued, now);
  await queueChanges(db, { setting: 'certificate', now }, offers);
  await publishChanges(db, offered);
  return offered;
}
