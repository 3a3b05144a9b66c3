import { secretDelivery, type TaskSecrets } from '@sublet/schemas/http/secrets';
import { sql } from 'kysely';
import { isPlacementPending } from '../fleet/placements/changed.ts';
import type { Secrets } from '../pki/secrets.ts';
import type { Database } from '../platform/database.ts';
import { notFound } from '../platform/http/problem.ts';
import { type TenantScope, withinScope } from '../platform/queries.ts';
import { wasRefused } from './device-keys.ts';
import { decryptValue } from './encryption.ts';

/** The task's devices, each with whatever keeps its secrets from it. */
function hostsOf(task: string) {
  return sql`
    SELECT secret_ids, versions, confirmed_version, added_in_version,
      ${isPlacementPending} AS pending,
      CASE
        WHEN secret_bytes = 0 THEN NULL
        WHEN inventory.device_id IS NOT NULL
          AND NOT inventory.services @> '{"services": ["secrets"]}' THEN 'withoutService'
        WHEN outbox.device_id IS NOT NULL THEN NULL
        WHEN sent.device_id IS NULL THEN 'withoutKey'
        WHEN sent.sealed IS NULL THEN 'heldBack'
        WHEN ${wasRefused} THEN 'refused'
      END AS obstacle
    FROM placements AS placed
    JOIN tasks ON tasks.id = placed.task_id
    LEFT JOIN device_states AS state ON state.device_id = placed.device_id
    LEFT JOIN device_inventories AS inventory ON inventory.device_id = placed.device_id
    LEFT JOIN desired_outbox AS outbox ON outbox.device_id = placed.device_id
    LEFT JOIN sealed_secrets AS sent ON sent.device_id = placed.device_id AND sent.task_id = ${task}
    CROSS JOIN LATERAL (SELECT coalesce(reported_version, 0) AS confirmed_version) AS heard
    WHERE placed.task_id = ${task} AND until IS NULL`;
}

async function readDelivery(db: Database, task: string) {
  const obstacles = ['withoutKey', 'withoutService', 'refused', 'heldBack'].map(
    (name) => sql`count(*) FILTER (WHERE obstacle = ${name})::int AS ${sql.ref(name)}`,
  );
  const { rows } = await sql<{ confirmed: Record<string, number> | null }>`
    WITH hosts AS MATERIALIZED (${hostsOf(task)}),
    holders AS (
      SELECT id, count(*) AS devices FROM hosts, unnest(secret_ids, versions) AS carried (id, version)
      WHERE obstacle IS NULL AND confirmed_version >= greatest(version, added_in_version)
      GROUP BY id
    )
    SELECT count(*)::int AS placed, count(*) FILTER (WHERE pending)::int AS pending,
      ${sql.join(obstacles)}, (SELECT json_object_agg(id, devices) FROM holders) AS confirmed
    FROM hosts`.execute(db);
  return { devices: secretDelivery.parse(rows[0]), confirmedById: rows[0]?.confirmed ?? {} };
}

export async function readSecrets(
  db: Database,
  scope: TenantScope,
  task: string,
  secrets: Secrets,
): Promise<TaskSecrets> {
  const owner = await db
    .selectFrom('tasks')
    .select('secret_bytes')
    .where('id', '=', task)
    .where(withinScope('tenant_id', scope))
    .executeTakeFirst();
  if (!owner) throw notFound('task', task);

  const rows = await db
    .selectFrom('task_secrets')
    .selectAll()
    .where('task_id', '=', task)
    .orderBy('name')
    .execute();
  const { devices, confirmedById } = await readDelivery(db, task);
  return {
    items: rows.map((row) => ({
      name: row.name,
      use: row.use,
      sizeBytes: row.size_bytes,
      publicKey: row.public_key_pem,
      changedAt: row.changed_at.toISOString(),
      changedBy: row.by_tenant ? 'tenant' : 'manufacturer',
      readable: decryptValue(secrets, row) !== undefined,
      confirmedCount: confirmedById[row.id] ?? 0,
    })),
    totalBytes: owner.secret_bytes,
    devices,
  };
}
