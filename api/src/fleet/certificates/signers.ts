import { type KeyObject, X509Certificate } from 'node:crypto';
import { DAY_MS } from '@sublet/schemas/durations';
import { isSignedBy } from '../../pki/rules/statements.ts';
import type { Database } from '../../platform/database.ts';
import { isAnyOf } from '../../platform/queries.ts';

/** A message can wait in the broker while its certificate is revoked. */
const REVOCATION_GRACE_MS = DAY_MS;

interface Signer {
  serial: string;
  certificate_pem: string;
  revoked_at: Date | null;
  /** Parsing is slow, and nearly always only the first certificate is needed. */
  key?: KeyObject;
}

export interface SignedStatement {
  deviceId: string;
  statement: string;
  signature: string;
  receivedAt: Date;
}

/** Gives the serial of the device's certificate whose key made the signature, if any did. */
export type FindSigner = (signed: SignedStatement) => string | undefined;

/** The broker does not say which certificate a device connects with, so each is tried. */
export async function readSigners(db: Database, deviceIds: string[]): Promise<FindSigner> {
  const rows = await db
    .selectFrom('device_certificates')
    .select(['device_id', 'serial', 'certificate_pem', 'revoked_at'])
    .where(isAnyOf('device_id', deviceIds))
    .orderBy('revoked_at', (order) => order.desc().nullsFirst())
    .orderBy('issued_at', 'desc')
    .execute();

  const signersOf = new Map<string, Signer[]>(deviceIds.map((id) => [id, []]));
  for (const row of rows) signersOf.get(row.device_id)?.push(row);

  return ({ deviceId, statement, signature, receivedAt }) => {
    const found = signersOf.get(deviceId)?.find((signer) => {
      const revokedAtMs = signer.revoked_at?.getTime() ?? Infinity;
      if (receivedAt.getTime() > revokedAtMs + REVOCATION_GRACE_MS) return false;
      signer.key ??= new X509Certificate(signer.certificate_pem).publicKey;
      return isSignedBy(signer.key, statement, signature);
    });
    return found?.serial;
  };
}
