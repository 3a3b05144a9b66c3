import type { Certificate, Credentials, Renewal } from '@sublet/schemas/http/certificates';
import { type Expression, type Selectable, type SqlBool } from 'kysely';
import {
  type Authority,
  type CertificateRequest,
  InvalidCsrError,
  type IssuedCertificate,
} from '../../pki/authority.ts';
import { keyIdOf, publicKeyIn } from '../../pki/keys.ts';
import type { Database, Tables } from '../../platform/database.ts';
import { invalidField } from '../../platform/http/problem.ts';
import { instantOrNull } from '../../platform/queries.ts';
import type { Services } from '../../platform/services.ts';

const INSERT_BATCH_ROWS = 1000;

export type DeviceCertificate = IssuedCertificate & { deviceId: string; renewal?: Renewal };

function stateOf(row: Selectable<Tables['device_certificates']>, now: Date): Certificate['state'] {
  if (row.revoked_at) return row.enforced_at ? 'revoked' : 'revoking';
  return row.expires_at <= now ? 'expired' : 'valid';
}

export async function listCertificates(
  db: Database,
  deviceId: string,
  now: Date,
): Promise<Certificate[]> {
  const rows = await db
    .selectFrom('device_certificates')
    .selectAll()
    .where('device_id', '=', deviceId)
    .orderBy('issued_at', 'desc')
    .execute();
  return rows.map((row) => ({
    serial: row.serial,
    state: stateOf(row, now),
    keyId: keyIdOf(publicKeyIn(row.certificate_pem)),
    renewal: row.renewal,
    issuedAt: row.issued_at.toISOString(),
    expiresAt: row.expires_at.toISOString(),
    revokedAt: instantOrNull(row.revoked_at),
    enforcedAt: instantOrNull(row.enforced_at),
  }));
}

export async function issueCertificate(
  authority: Authority,
  request: CertificateRequest,
): Promise<DeviceCertificate> {
  try {
    return { ...(await authority.issueDeviceCertificate(request)), deviceId: request.deviceId };
  } catch (error) {
    throw error instanceof InvalidCsrError ? invalidField('csr', error.message) : error;
  }
}

/** Stores everything but the keys. */
export async function storeCertificates(db: Database, issued: DeviceCertificate[], now: Date) {
  for (let start = 0; start < issued.length; start += INSERT_BATCH_ROWS) {
    const rows = issued.slice(start, start + INSERT_BATCH_ROWS).map((certificate) => ({
      serial: certificate.serial,
      device_id: certificate.deviceId,
      certificate_pem: certificate.certPem,
      issued_at: now,
      expires_at: certificate.notAfter,
      renewal: certificate.renewal ?? null,
    }));
    await db.insertInto('device_certificates').values(rows).execute();
  }
}

export function credentialsOf(authority: Authority, issued: IssuedCertificate): Credentials {
  return { ca: authority.caPem, cert: issued.certPem, key: issued.keyPem };
}

/** Issues and stores one certificate, and gives all that the device needs to connect. */
export async function grantCertificate(
  db: Database,
  { authority, config }: Services,
  request: CertificateRequest,
) {
  const issued = await issueCertificate(authority, request);
  await storeCertificates(db, [issued], request.now);
  return {
    id: request.deviceId,
    serial: issued.serial,
    mqttUrl: config.deviceMqttUrl,
    credentials: credentialsOf(authority, issued),
  };
}

/** Only records the decision: the job in enforcement.ts carries it out. Gives the serials. */
export async function revokeCertificates(
  db: Database,
  which: Expression<SqlBool>,
  now: Date,
): Promise<string[]> {
  const revoked = await db
    .updateTable('device_certificates')
    .set({ revoked_at: now })
    .where('revoked_at', 'is', null)
    .where(which)
    .returning('serial')
    .execute();
  return revoked.map((row) => row.serial);
}
