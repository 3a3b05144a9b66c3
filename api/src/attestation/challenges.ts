import { randomBytes } from 'node:crypto';
import { sql } from 'kysely';
import { raiseDesiredVersions } from '../fleet/devices/locks.ts';
import type { Database } from '../platform/database.ts';
import { isAnyOf } from '../platform/queries.ts';
import { given } from '../platform/rows.ts';
import type { Candidate } from './rules/due.ts';

const NONCE_BYTES = 16;
/** Each next challenge comes early by up to this share, so devices that began together drift apart. */
const SPREAD = 0.2;

export interface Timing {
  now: Date;
  intervalMs: number;
}

/**
 * The size that a verdict rests on comes first if it passed, which saves a challenge. If it failed
 * it comes last, so that the same fault gives the same finding, and its waiver lasts.
 */
const nextSize = sql`(
  SELECT size_bytes FROM known_images
  LEFT JOIN attestations ON attestations.device_id = devices.id AND challenged_digest = digest
  WHERE digest = image_digest
  ORDER BY coalesce(size_bytes = ANY (failed_sizes), false),
    CASE WHEN attested_digest = digest AND size_bytes = (finding #>> '{measurement,imageBytes}')::bigint
      THEN CASE verdict WHEN 'verified' THEN -1 ELSE 1 END ELSE 0
    END,
    is_release DESC, known_at DESC
  LIMIT 1
)`;

/** Those of the devices that can be challenged. They must be locked. */
export async function readCandidates(db: Database, ids: string[]): Promise<Candidate[]> {
  const { rows } = await sql<Candidate>`
    SELECT id, presence, confirmed_version <> desired_version AS "isPending",
      on_trial AS "isOnTrial", image_digest AS digest, coalesce(${nextSize}, 0) AS "imageBytes",
      (
        SELECT json_build_object(
          'digest', challenged_digest, 'imageBytes', image_bytes, 'stage', stage, 'verdict', verdict
        )
        FROM attestations WHERE device_id = devices.id
      ) AS last
    FROM devices_with_presence AS devices JOIN device_inventories ON device_id = id
    WHERE ${isAnyOf('id', ids)} AND archived_at IS NULL AND can_attest(services)`.execute(db);
  return rows;
}

/** Replaces each device's challenge with a new one. The devices must be locked. */
export async function challenge(db: Database, devices: Candidate[], timing: Timing): Promise<void> {
  if (devices.length === 0) return;
  const { now, intervalMs } = timing;
  const rows = devices.map(({ id, digest, imageBytes }) => ({
    id,
    digest,
    imageBytes,
    nonce: randomBytes(NONCE_BYTES).toString('hex'),
    nextAt: new Date(now.getTime() + intervalMs * (1 - SPREAD * Math.random())),
  }));
  const challenges = given(rows, {
    id: 'text',
    digest: 'text',
    imageBytes: 'integer',
    nonce: 'text',
    nextAt: 'timestamptz',
  });

  await raiseDesiredVersions(
    db,
    devices.map(({ id }) => id),
  );
  await sql`
    INSERT INTO attestations (
      device_id, nonce, image_bytes, challenged_digest, challenged_in_version, challenged_at,
      stage, awaited_since, next_at, reported_digest
    )
    SELECT id, nonce, "imageBytes", digest, desired_version, ${now}, 'open', ${now}, "nextAt", digest
    FROM ${challenges} JOIN devices USING (id)
    ON CONFLICT (device_id) DO UPDATE SET
      nonce = excluded.nonce,
      image_bytes = excluded.image_bytes,
      challenged_digest = excluded.challenged_digest,
      challenged_in_version = excluded.challenged_in_version,
      challenged_at = excluded.challenged_at,
      stage = 'open',
      failed_sizes = CASE WHEN attestations.challenged_digest = excluded.challenged_digest
        THEN attestations.failed_sizes ELSE '{}' END,
      awaited_since = coalesce(attestations.awaited_since, excluded.awaited_since),
      next_at = excluded.next_at`.execute(db);
}
