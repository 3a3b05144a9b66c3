import { sql } from 'kysely';
import type { Database } from '../platform/database.ts';
import { isAnyOf } from '../platform/queries.ts';
import { given } from '../platform/rows.ts';
import type { Standing } from './rules/standing.ts';

const INTERVALS_UNTIL_STALE = 2;

export interface Challenged {
  standing: Standing;
  desiredVersion: number;
  reportedDigest: string;
}

/** By device id, leaving out those that were never challenged. The devices must be locked. */
export async function readStandings(db: Database, ids: string[]): Promise<Map<string, Challenged>> {
  const rows = await db
    .selectFrom('attestations')
    .innerJoin('devices', 'devices.id', 'attestations.device_id')
    .innerJoin('device_inventories', 'device_inventories.device_id', 'devices.id')
    .selectAll('attestations')
    .select(['desired_version', 'image_digest'])
    .where(isAnyOf('attestations.device_id', ids))
    .execute();

  const challenged = new Map<string, Challenged>();
  for (const row of rows) {
    const standing: Standing = {
      challenge: {
        nonce: row.nonce,
        digest: row.challenged_digest,
        imageBytes: row.image_bytes,
        version: row.challenged_in_version,
        issuedAt: row.challenged_at,
      },
      stage: row.stage,
      contradictions: row.contradictions,
      failedSizes: row.failed_sizes,
      verdict: row.verdict,
      finding: row.finding,
      answeredAt: row.answered_at,
      verifiedAt: row.verified_at,
      isWaived: row.waived_at !== null,
      refusedReplays: row.refused_replays,
      replayedAt: row.replayed_at,
    };
    const { desired_version: desiredVersion, image_digest: reportedDigest } = row;
    challenged.set(row.device_id, { standing, desiredVersion, reportedDigest });
  }
  return challenged;
}

function rowOf(id: string, standing: Standing, intervalMs: number) {
  const { stage, contradictions, verdict, finding, answeredAt, verifiedAt } = standing;
  const programs = finding?.measurement?.programs ?? [];
  return {
    id,
    stage,
    contradictions,
    failedSizes: standing.failedSizes,
    verdict,
    finding,
    digest: finding?.measurement?.digest,
    programs: Object.fromEntries(programs.map(({ task, sha256 }) => [task, sha256])),
    answeredAt,
    verifiedAt,
    staleAt: verifiedAt && new Date(verifiedAt.getTime() + INTERVALS_UNTIL_STALE * intervalMs),
    isWaived: standing.isWaived,
    refusedReplays: standing.refusedReplays,
    replayedAt: standing.replayedAt,
  };
}

export async function saveStandings(
  db: Database,
  standings: ReadonlyMap<string, Standing>,
  intervalMs: number,
): Promise<void> {
  const rows = [...standings].map(([id, standing]) => rowOf(id, standing, intervalMs));
  const judged = given(rows, {
    id: 'text',
    stage: 'text',
    contradictions: 'integer',
    failedSizes: 'integer[]',
    verdict: 'text',
    finding: 'jsonb',
    digest: 'text',
    programs: 'jsonb',
    answeredAt: 'timestamptz',
    verifiedAt: 'timestamptz',
    staleAt: 'timestamptz',
    isWaived: 'boolean',
    refusedReplays: 'integer',
    replayedAt: 'timestamptz',
  });
  await sql`
    UPDATE attestations SET
      stage = given.stage,
      awaited_since = CASE WHEN given.stage <> 'answered' THEN awaited_since END,
      contradictions = given.contradictions,
      failed_sizes = "failedSizes",
      verdict = given.verdict,
      finding = given.finding,
      attested_digest = digest,
      attested_programs = programs,
      answered_at = "answeredAt",
      verified_at = "verifiedAt",
      stale_at = "staleAt",
      waived_at = CASE WHEN "isWaived" THEN waived_at END,
      waived_by = CASE WHEN "isWaived" THEN waived_by END,
      refused_replays = "refusedReplays",
      replayed_at = "replayedAt"
    FROM ${judged} WHERE device_id = id`.execute(db);
}

/** Tells ingest whose usage to hold. It locks their states in ingest's order, after the devices. */
export async function tellIngest(db: Database, isHeldById: Map<string, boolean>): Promise<void> {
  if (isHeldById.size === 0) return;
  const ids = [...isHeldById.keys()];
  const heldIds = ids.filter((id) => isHeldById.get(id));
  await sql`
    SELECT FROM device_states WHERE ${isAnyOf('device_id', ids)}
    ORDER BY device_id FOR NO KEY UPDATE`.execute(db);
  await sql`
    UPDATE device_states SET is_mismatched = (${isAnyOf('device_id', heldIds)})
    WHERE ${isAnyOf('device_id', ids)}`.execute(db);
}

/** Gives the ids of those that had a mismatch to waive. The devices must be locked. */
export async function waiveMismatches(db: Database, ids: string[], by: string, now: Date) {
  const rows = await db
    .updateTable('attestations')
    .set({ waived_at: now, waived_by: by })
    .where(isAnyOf('device_id', ids))
    .where('verdict', '=', 'mismatched')
    .where('waived_at', 'is', null)
    .returning('device_id')
    .execute();
  const waived = rows.map(({ device_id }) => device_id);
  await tellIngest(db, new Map(waived.map((id) => [id, false])));
  return waived;
}
