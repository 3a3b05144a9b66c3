import { X509Certificate } from 'node:crypto';
import type pg from 'pg';

/** A sample by which to tell whose keys a database goes with. None until a device is enrolled. */
export async function newestCertificate(client: pg.Client): Promise<string | undefined> {
  const { rows } = await client.query<{ pem: string }>(
    'SELECT certificate_pem AS pem FROM device_certificates ORDER BY issued_at DESC LIMIT 1',
  );
  return rows[0]?.pem;
}

export function isFromAuthority(certificatePem: string, authorityPem: string | Buffer): boolean {
  return new X509Certificate(certificatePem).verify(new X509Certificate(authorityPem).publicKey);
}
