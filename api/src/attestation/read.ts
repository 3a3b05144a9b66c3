import type { DeviceAttestation, TaskAttestation } from '@sublet/schemas/http/attestation';
import { sql } from 'kysely';
import type { Database } from '../platform/database.ts';
import { notFound } from '../platform/http/problem.ts';
import { instantOrNull, type TenantScope, withinScope } from '../platform/queries.ts';
import { reasons } from './rules/wording.ts';

export async function readDeviceAttestation(db: Database, id: string): Promise<DeviceAttestation> {
  const row = await db
    .selectFrom('devices')
    .leftJoin('device_inventories', 'device_inventories.device_id', 'devices.id')
    .leftJoin('attestations', 'attestations.device_id', 'devices.id')
    .leftJoin('attestation_states', 'attestation_states.device_id', 'devices.id')
    .select(['state', 'staleness', 'finding', 'answered_at', 'verified_at', 'awaited_since'])
    .select(['waived_at', 'waived_by', 'refused_replays', 'replayed_at'])
    .select(sql<boolean>`can_attest(services)`.as('canAttest'))
    .where('devices.id', '=', id)
    .executeTakeFirst();
  if (!row) throw notFound('device', id);

  const { canAttest, finding, waived_at: waivedAt, waived_by: waivedBy } = row;
  const cause = row.staleness ?? finding?.cause ?? (canAttest ? 'never_answered' : 'unsupported');
  return {
    state: row.state ?? 'unverified',
    cause,
    reason: reasons[cause],
    canAttest,
    answeredAt: instantOrNull(row.answered_at),
    verifiedAt: instantOrNull(row.verified_at),
    awaitedSince: instantOrNull(row.awaited_since),
    measurement: finding?.measurement ?? null,
    waiver: waivedAt && waivedBy !== null ? { at: waivedAt.toISOString(), by: waivedBy } : null,
    refusedReplays: row.refused_replays ?? 0,
    replayedAt: instantOrNull(row.replayed_at),
  };
}

type Tally = TaskAttestation['programs'][number];

/** Devices that name none of the task's programs are the row whose id is null. */
async function tallyByProgram(db: Database, task: string) {
  const { rows } = await sql<Tally | (Omit<Tally, 'id'> & { id: null })>`
    WITH hosts AS (
      SELECT programs.id, CASE
        WHEN states.state = 'mismatched' THEN 'mismatched'
        WHEN states.state = 'verified' AND attested_programs ->> ${task}::text = sha256
          THEN 'attested'
        WHEN states.state <> 'unverified' AND attested_programs ? ${task}::text THEN 'stale'
        ELSE 'notChecked'
      END AS outcome
      FROM placements
      LEFT JOIN reported_programs AS reported USING (device_id, task_id)
      LEFT JOIN attestation_states AS states USING (device_id)
      LEFT JOIN programs ON programs.id = program_id AND programs.task_id = ${task}
        AND reported.state = 'ready'
      WHERE placements.task_id = ${task} AND until IS NULL
    )
    SELECT id, label, sha256, attested, stale, mismatched, "notChecked"
    FROM (
      SELECT id,
        count(*) FILTER (WHERE outcome = 'attested')::int AS attested,
        count(*) FILTER (WHERE outcome = 'stale')::int AS stale,
        count(*) FILTER (WHERE outcome = 'mismatched')::int AS mismatched,
        count(*) FILTER (WHERE outcome = 'notChecked')::int AS "notChecked"
      FROM hosts GROUP BY id
    ) AS tallies
    LEFT JOIN programs USING (id)
    ORDER BY position DESC`.execute(db);
  return rows;
}

/** Only counts and the task's own hashes: an answer also lists other tenants' programs. */
export async function readTaskAttestation(
  db: Database,
  scope: TenantScope,
  task: string,
): Promise<TaskAttestation> {
  const own = db.selectFrom('tasks').select('id').where(withinScope('tenant_id', scope));
  if (!(await own.where('id', '=', task).executeTakeFirst())) throw notFound('task', task);

  const tallies = await tallyByProgram(db, task);
  const rest = tallies.find(({ id }) => id === null);
  return {
    programs: tallies.filter((tally): tally is Tally => tally.id !== null),
    withoutProgram: rest ? rest.stale + rest.mismatched + rest.notChecked : 0,
    mismatchedWithoutProgram: rest?.mismatched ?? 0,
  };
}
