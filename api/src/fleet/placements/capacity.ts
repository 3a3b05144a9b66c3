import { MAX_DEVICE_SECRET_BYTES } from '@sublet/schemas/http/secrets';
import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import { conflict } from '../../platform/http/problem.ts';
import { isAnyOf } from '../../platform/queries.ts';
import { describeMisfit, type Misfit } from './misfit.ts';

/**
 * The devices whose open placements do not fit, in id order, each with the first thing it lacks.
 * A `task` counts once on every device, placed there or not. Tasks count in their own tier even
 * while a ban or a spent budget holds them back, because that can end at any time.
 */
export async function findMisfits(db: Database, deviceIds: string[], task?: string) {
  const { rows } = await sql<Misfit>`
    WITH common AS MATERIALIZED (
      SELECT least_common_multiple(period_ms) AS period_ms FROM tiers WHERE kind = 'deadline'
    ), needs AS NOT MATERIALIZED (
      SELECT tasks.id, stack_bytes + memory_bytes AS bytes, secret_bytes,
        CASE WHEN kind = 'deadline' THEN budget_ms * div(common.period_ms, tiers.period_ms) END AS ms
      FROM tasks JOIN tiers ON tiers.id = tier_id, common
    ), used AS (
      SELECT devices.id, fleet_id, count(needs.id) AS slots, sum(bytes) AS bytes, sum(ms) AS ms,
        sum(secret_bytes) AS secret_bytes
      FROM devices
      LEFT JOIN placements ON device_id = devices.id AND until IS NULL AND task_id <> ${task ?? ''}
      LEFT JOIN needs ON needs.id = task_id
      WHERE ${isAnyOf('devices.id', deviceIds)}
      GROUP BY devices.id
    )
    SELECT DISTINCT ON (used.id) used.id AS device, fleet_id AS fleet, lacks,
      coalesce(needed, 0) AS needed, coalesce(taken, 0) AS used, total
    FROM used
    JOIN fleets ON fleets.id = fleet_id
    CROSS JOIN common
    LEFT JOIN needs AS own ON own.id = ${task ?? ''}
    CROSS JOIN LATERAL (VALUES
      (0, 'secrets', own.secret_bytes, used.secret_bytes, ${MAX_DEVICE_SECRET_BYTES}::int),
      (1, 'wakefulness', own.ms, used.ms, CASE WHEN sleep_ms > 0 THEN 0 END),
      (2, 'slots', (own.id IS NOT NULL)::int, used.slots, task_slots),
      (3, 'memory', own.bytes, used.bytes, tenant_memory_bytes),
      (4, 'deadline', own.ms, used.ms, common.period_ms)
    ) AS limits (rank, lacks, needed, taken, total)
    WHERE coalesce(needed, 0) + coalesce(taken, 0) > total
    ORDER BY used.id, rank`.execute(db);
  return rows;
}

/**
 * Call it with the devices locked, after a change: its refusal rolls the change back.
 * Name a `task` that they all have or are about to get, and the refusal gives its own need.
 */
export async function requireFit(db: Database, deviceIds: string[], field: string, task?: string) {
  if (deviceIds.length === 0) return;
  const [first, ...others] = await findMisfits(db, deviceIds, task);
  if (!first) return;

  const count = others.length.toLocaleString('en');
  const more = others.length === 1 ? '1 more device fails' : `${count} more devices fail`;
  const cause = describeMisfit(first, task);
  throw conflict(field, others.length === 0 ? cause : `${cause}; ${more} too`);
}
