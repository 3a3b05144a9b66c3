import { NAMED_DEVICES } from '@sublet/schemas/words';
import { sql } from 'kysely';
import type { Database } from '../platform/database.ts';
import type { Finding } from './tables.ts';

export async function findHaltedRollouts(db: Database): Promise<Finding[]> {
  const { rows } = await sql<Omit<Finding, 'kind'>>`
    SELECT id AS subject, 'Rollout halted: ' || name AS title, halt_reason AS detail,
      '/rollouts/' || id AS link, greatest(count, 1) AS count, coalesce(devices, '{}') AS devices
    FROM rollouts, LATERAL (
      SELECT count(*)::int AS count,
        (array_agg(device_id ORDER BY device_id))[1:${sql.lit(NAMED_DEVICES)}] AS devices
      FROM rollout_devices AS part WHERE rollout_id = rollouts.id AND NOT is_excused
        AND (part.state = 'failed' OR part.state = 'updated' AND reason = 'crashing')
    ) AS failures
    WHERE state = 'halted'`.execute(db);
  return rows.map((row) => ({ ...row, kind: 'rollout_halted' }));
}
