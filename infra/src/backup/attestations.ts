import type pg from 'pg';

/**
 * A device may since have been updated to a release that the backup lacks, and an unknown image is
 * a mismatch only for one that was verified. Voiding its challenge has it challenged again.
 */
export async function forgetVerifications(client: pg.Client): Promise<void> {
  const table = await client.query("SELECT WHERE to_regclass('attestations') IS NOT NULL");
  const isFromBeforeAttestation = table.rowCount === 0;
  if (isFromBeforeAttestation) return;

  await client.query(`
    WITH forgotten AS (
      UPDATE attestations SET
        verdict = 'unverified', stage = 'void', contradictions = 0, finding = NULL,
        attested_digest = NULL, attested_programs = NULL,
        answered_at = NULL, verified_at = NULL, stale_at = NULL
      WHERE verdict = 'verified' RETURNING device_id
    )
    INSERT INTO attestation_news (device_id) SELECT device_id FROM forgotten`);
}
