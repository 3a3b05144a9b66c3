import { sql } from 'kysely';
import type { Database } from '../../platform/database.ts';
import type { Mix, Setup } from '../rules/impact.ts';
import { SCHEDULING_COLUMNS } from '../settings/read.ts';
import { recentActivity, recentTicks } from './last-week.ts';
import { RULE_COLUMNS } from './read.ts';

function byId<Row extends { id: string }>(rows: Row[]): Map<string, Omit<Row, 'id'>> {
  return new Map(rows.map(({ id, ...rest }) => [id, rest]));
}

/** Read it after the mixes: nothing that they refer to is ever deleted. */
export async function readSetup(db: Database): Promise<Setup> {
  const tasks = await db
    .selectFrom('tasks')
    .select(['id', 'tenant_id as tenant', 'tier_id as tier', 'stack_bytes as stackBytes'])
    .select([
      'memory_bytes as memoryBytes',
      'code_bytes as codeBytes',
      'secret_bytes as secretBytes',
    ])
    .execute();
  const tiers = await db.selectFrom('tiers').select('id').select(RULE_COLUMNS).execute();
  const fleets = await db.selectFrom('fleets').select('id').select(SCHEDULING_COLUMNS).execute();
  return { tasks: byId(tasks), tiers: byId(tiers), fleets: byId(fleets) };
}

/** Every mix, as a tenant's bands and minimum span all its devices. */
export async function readMixes(db: Database, now: Date): Promise<Mix[]> {
  const { rows } = await sql<Mix>`
    WITH placed AS MATERIALIZED (
      SELECT device_id, fleet_id, task_id, 1 - sleep_ms / elapsed_ms AS duty,
        least(elapsed_ms, date_part('epoch', ${now}::timestamptz - since) * 1000) AS observed_ms
      FROM placements JOIN devices ON devices.id = device_id
      LEFT JOIN ${recentActivity(now)} AS activity USING (device_id)
      WHERE until IS NULL
    ),
    awake AS (
      SELECT fleet_id, task_id, sum(observed_ms * duty) AS awake_ms FROM placed GROUP BY 1, 2
    ),
    used AS MATERIALIZED (
      SELECT fleet_id, task_id, least(1, ticks / awake_ms) AS part
      FROM awake JOIN ${recentTicks(now)} AS recent USING (fleet_id, task_id) WHERE awake_ms > 0
    ),
    hosts AS (
      SELECT fleet_id, min(duty) AS duty, array_agg(task_id ORDER BY task_id) AS tasks,
        array_agg(part ORDER BY task_id) AS used
      FROM placed LEFT JOIN used USING (fleet_id, task_id) GROUP BY device_id, fleet_id
    )
    SELECT fleet_id AS fleet, tasks, used, avg(duty) AS duty, count(*)::int AS "deviceCount"
    FROM hosts GROUP BY fleet_id, tasks, used ORDER BY fleet_id, tasks`.execute(db);
  return rows;
}
